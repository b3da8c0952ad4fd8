package record

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASmallAnswerThatStandsForTooMuchIsRefused(t *testing.T) {
	jobs := func(n int, fields string) string {
		job := fmt.Sprintf(`{"job_id": 1, "job_state": "RUNNING", "tres_req_str": "", %s},`, fields)
		return `{"jobs": [` + strings.TrimSuffix(strings.Repeat(job, n), ",") + "]}"
	}
	for _, c := range []struct {
		kind         Kind
		answer, want string
	}{
		{Jobs, `{"jobs": [` + strings.Repeat("{},", 500_000), `the list "jobs" has more than 500,000 entries`},
		{Jobs, jobs(16, `"nodes": "r[1-400]n[1-500]"`), "more than 3,000,000 names in its host lists"},
		{Partitions, strings.Repeat("PartitionName=p\n", 20_001), "more than 20,000 partitions"},
		{Partitions, strings.Repeat("PartitionName=p State=UP Nodes=n[1-200000]\n", 16), "more than 3,000,000 names in its host lists"},
	} {
		_, err := Decode(c.kind, []byte(c.answer), nil)
		assert.ErrorContains(t, err, c.want)
	}
	_, err := Decode(Jobs, []byte(jobs(1000, `"excluded_nodes": "n[1-10000]"`)), nil)
	assert.NoError(t, err, "jobs that exclude the same nodes count once")
}
