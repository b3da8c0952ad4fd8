package slurm_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWatchedClusterWarnsOfItsClock(t *testing.T) {
	t.Parallel()
	partitions := strings.TrimPrefix(strings.TrimSpace(unzipped(t, "testdata/22.05/partitions.json.gz")), "{")
	// shows answers with a controller's time.
	shows := func(clock func() time.Time) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"last_update": %d, %s`, clock().Unix(), partitions)
		}
	}
	offBy := func(d time.Duration) http.HandlerFunc { return shows(func() time.Time { return time.Now().Add(d) }) }
	for name, c := range map[string]struct {
		kind   string
		answer http.HandlerFunc
		want   string
	}{
		"right":          {"partitions", offBy(0), ""},
		"ahead":          {"partitions", offBy(5 * time.Hour), "its clock is 5h0m0s ahead of"},
		"behind":         {"partitions", offBy(-3 * time.Hour), "its clock is 3h0m0s behind"},
		"standing still": {"partitions", shows(func() time.Time { return time.Unix(1e9, 0) }), ""},
		"a job from the future": {"jobs", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"jobs": [{"job_id": 1, "job_state": "PENDING", "cluster": "c", "tres_req_str": "", "submit_time": %d}]}`,
				time.Now().Add(2*time.Hour).Unix())
		}, "ahead of"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			state, err := faultyREST(t, c.kind, c.answer).Read(t.Context(), time.Time{})
			require.NoError(t, err)
			if warnings := strings.Join(state.Warnings, "\n"); c.want == "" {
				assert.NotContains(t, warnings, "clock")
			} else {
				assert.Contains(t, warnings, c.want)
			}
		})
	}
}
