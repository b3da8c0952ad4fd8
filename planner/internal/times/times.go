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

// WholeSecond returns t in UTC and rounded down to a whole second, which is how a snapshot holds times.
func WholeSecond(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// Scale multiplies a duration by a factor, such as a GPU speed. The result is at most 100 years. It is rounded down to
// seconds, so that scaling back by 1/factor never gives more than d. The 1e-9 keeps floating-point error from losing a second.
func Scale(d time.Duration, factor float64) time.Duration {
	return time.Duration(math.Floor(min(d.Seconds()*factor+1e-9, 100*Year.Seconds()))) * time.Second
}

// Latest returns the last of one or more times.
func Latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Earliest returns the first of one or more times.
func Earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

// CheckClock fails if the machine's clock has been set forward or back by more than maxClockJump since earlier, a result of
// time.Now. The planner must then stop its cycle or tick, because only the old setting was checked against the clusters'
// clocks. A simulated time has no monotonic reading, and always passes.
func CheckClock(earlier time.Time) error {
	now := time.Now()
	byWallClock := now.Round(0).Sub(earlier) // Round(0) strips the monotonic reading.
	byMonotonicClock := now.Sub(earlier)
	if jump := byWallClock - byMonotonicClock; jump.Abs() > maxClockJump {
		return fmt.Errorf("this machine's clock was set by %s during the step", jump.Round(time.Minute))
	}
	return nil
}
