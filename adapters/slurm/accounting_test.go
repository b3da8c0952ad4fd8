package slurm

import (
	"cmp"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/internal/timerange"
	"dayahead/adapters/slurm/internal/record"
)

func TestARunThatSpansTwoRangesIsListedOnce(t *testing.T) {
	since := time.Now().Add(-2 * time.Hour)
	running := record.Job{ID: "1", Submitted: since}
	ended := record.Job{ID: "1", Submitted: since, Ended: since.Add(90 * time.Minute)}
	requeued := record.Job{ID: "1", Submitted: ended.Ended}
	jobs, err := accountedSince(since, func(r timerange.Range) ([]record.Job, error) {
		switch {
		case cmp.Or(r.Until, time.Now()).Sub(r.From) > 90*time.Minute:
			return nil, errors.New("Slurm reports: Too wide of a date range in query")
		case r.From.Equal(since):
			return []record.Job{running}, nil
		}
		return []record.Job{ended, requeued}, nil
	})
	require.NoError(t, err)
	assert.Equal(t, []record.Job{ended, requeued}, jobs)
}
