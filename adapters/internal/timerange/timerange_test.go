package timerange

import (
	"cmp"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const day = 24 * time.Hour

var errTooWide = errors.New("sacct: error: slurmdbd: Too wide of a date range in query")

func TestTheRangesFitTheCapAndLeaveNoGap(t *testing.T) {
	for limit, want := range map[time.Duration]int{30 * day: 1, 5 * day: 4, time.Hour: 512} {
		next := time.Now().Add(-14 * day)
		answers := 0
		require.NoError(t, Ask(next, func(r Range) error {
			if cmp.Or(r.Until, time.Now()).Sub(r.From) > limit {
				return errTooWide
			}
			assert.Equal(t, next, r.From)
			next = r.Until
			answers++
			return nil
		}))
		assert.Zero(t, next, "the last range ends now")
		assert.Equal(t, want, answers)
	}
}

func TestAskGivesUp(t *testing.T) {
	for err, want := range map[error]int{errTooWide: 11, errors.New("slurmdbd is down"): 1} {
		calls := 0
		assert.ErrorIs(t, Ask(time.Now().Add(-14*day), func(Range) error { calls++; return err }), err)
		assert.Equal(t, want, calls)
	}
}
