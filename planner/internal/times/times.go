// Package times has the arithmetic on times and durations that the stages of the planner share.
package times

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Year stands for a time with no known end.
const Year = 365 * 24 * time.Hour

// Whole returns a time as a snapshot has it.
func Whole(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// Scale multiplies a duration by a factor. It rounds down to seconds, so that dividing again never gives more than there was.
func Scale(d time.Duration, factor float64) time.Duration {
	return time.Duration(math.Floor(min(d.Seconds()*factor+1e-9, 100*Year.Seconds()))) * time.Second
}

// Latest returns the last of one or more times.
func Latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Earliest returns the first of one or more times.
func Earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

// CheckClock fails if the machine's clock has been set by more than a minute since it showed a time.
// A step must then stop: it has compared the old clock with the clusters' clocks, and not the new one.
// A simulated time has no monotonic reading, and always passes.
func CheckClock(shown time.Time) error {
	now := time.Now()
	if jump := now.Round(0).Sub(shown) - now.Sub(shown); jump.Abs() > time.Minute {
		return fmt.Errorf("this machine's clock was set by %s during the step", jump.Round(time.Minute))
	}
	return nil
}
