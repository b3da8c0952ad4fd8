package history

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	csvHead  = "id,submitted,gpus,runtime,name\n"
	jsonHead = `{"jobs": [{"job_id":1,"time":{"submission":5,"start":6,"elapsed":7},"used_gres":"gpu:1","x":`
)

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

func readAll(parts ...io.Reader) error {
	_, err := Read(io.MultiReader(parts...), Options{})
	return err
}

func TestTheLimitsOfARow(t *testing.T) {
	text := strings.NewReader
	const row = "a,0,1,60,"
	assert.NoError(t, readAll(text(csvHead+row), io.LimitReader(endless{}, int64(16<<20-len(row)))))
	assert.ErrorContains(t, readAll(text(csvHead+row), endless{}), "a row is longer than 16 MiB")

	assert.NoError(t, readAll(text(jsonHead+`"`), io.LimitReader(endless{}, 17<<20), text(`"}]}`)))
	assert.ErrorContains(t, readAll(text(jsonHead+`"`), endless{}), "a row is longer than 128 MiB")

	nested := func(levels int) io.Reader {
		return text(jsonHead + strings.Repeat("[", levels) + strings.Repeat("]", levels) + "}]}")
	}
	assert.NoError(t, readAll(nested(9_990)))
	assert.ErrorContains(t, readAll(nested(10_000)), "exceeded max depth")

	assert.NoError(t, readAll(text(strings.Repeat("title\n", 99)+csvHead+row)))
	assert.ErrorContains(t, readAll(text(strings.Repeat("title\n", 100)+csvHead+row)), "no header found")
}

func TestTheLimitOfJobs(t *testing.T) {
	defer func(was int) { maxJobs = was }(maxJobs)
	maxJobs = 2
	for head, row := range map[string]string{
		csvHead:                            "a,0,1,60,\n",
		"JobID|Submit|Elapsed|AllocTRES\n": "1|0|01:00|gres/gpu=1\n",
		"; SWF\n":                          "1 0 0 60 1 0 0 1 60 0 1 1 1 1 1 1 0 0\n",
		"":                                 jsonHead + "0}]}",
	} {
		assert.NoError(t, readAll(strings.NewReader(head+row+row)), row)
		assert.ErrorContains(t, readAll(strings.NewReader(head+row+row+row)), "more than 2 jobs", row)
	}
}

func TestTheLimitsOfEmptyRowsAndEntries(t *testing.T) {
	entries := strings.Repeat("{},", 500_000) + "{}"
	assert.ErrorContains(t, readAll(strings.NewReader(`{"jobs":[`+entries+"]}")), "entry 1 of the jobs: job_id or time.submission is missing")
	assert.ErrorContains(t, readAll(strings.NewReader(`[{"tres":{"allocated":[`+entries+"]}}]")), "more than 500,000 entries")

	assert.ErrorContains(t, readAll(strings.NewReader(csvHead+strings.Repeat(",", 2_000_000))), "more than 1000000 cells")
	rows := strings.NewReader(strings.Repeat("\n", 3_000_000))
	assert.ErrorContains(t, readAll(strings.NewReader(csvHead), rows), "more than 2000000 lines in a row have no job")
}
