package forecast

import (
	"math"
	"slices"
	"time"
)

const bins = 96

// axis holds the edges of the bins of a life table. Bin b is from edge b, not included, to edge b+1.
type axis [bins + 1]float64

// binsPerDoubling is how fine inSeconds is.
const binsPerDoubling = 5

// tailHazard halves the survivors with each doubling of inSeconds.
var tailHazard = float32(1 - math.Exp2(-1.0/binsPerDoubling))

// inSeconds is for jobs without a limit. It reaches from 10 seconds to 60 days.
var inSeconds = func() (a axis) {
	for b := range bins {
		a[b+1] = 10 * math.Exp2(float64(b)/binsPerDoubling)
	}
	return a
}()

// inLimits measures work in shares of the job's limit. It is finest from a quarter to the whole, and
// goes on to 8, since a fast GPU or several runs do more work than one limit's worth.
var inLimits = func() (a axis) {
	const quarter, whole = 40, 76
	for e := 1; e <= bins; e++ {
		switch {
		case e <= quarter:
			a[e] = math.Exp2(float64(e-quarter)/4) / 4
		case e <= whole:
			a[e] = 0.25 + 0.75*float64(e-quarter)/(whole-quarter)
		default:
			a[e] = math.Exp2(3 * float64(e-whole) / (bins - whole))
		}
	}
	return a
}()

// axisOf returns a job's axis, and its unit in nanoseconds of work.
func axisOf(j *Job) (*axis, float64) {
	if j.Limit > 0 {
		return &inLimits, float64(j.Limit)
	}
	return &inSeconds, float64(time.Second)
}

// bin returns the bin that x lies in, or bins if it lies beyond them.
func (a *axis) bin(x float64) int {
	b, _ := slices.BinarySearch(a[1:], x)
	return b
}

// left returns the quantile and the mean of what remains for a job that is at done and stops at most.
// Within a bin, ends are taken as spread evenly. The quantile is rounded up to the end of its bin,
// which is right also where they crowd there, and keeps it from moving with every job learned.
func (a *axis) left(hazard *[bins]float32, done, most, q float64) (quantile, mean float64) {
	quantile = most - done
	alive, at, found := 1.0, done, false
	for b := a.bin(done); b < bins && at < most; b++ {
		// ending is the share of all that end per unit of the axis.
		h, width := float64(hazard[b]), a[b+1]-a[b]
		ending := alive * h / max(width-h*(at-a[b]), 1e-9*width)
		step := min(a[b+1], most) - at
		after := max(0, alive-ending*step)
		if !found && ending > 0 && after <= 1-q {
			quantile, found = at+step-done, true
		}
		mean += step * (alive + after) / 2
		alive, at = after, at+step
	}
	return quantile, mean + alive*(most-at)
}
