package forecast

import (
	"math"
	"slices"
	"time"
)

// A life table cuts a job's work into bins, and counts for each bin how many jobs got there and how many ended there.

// bins is the number of bins of a life table. A change to it, or to an axis, changes the saved format.
const bins = 96

// axis holds the edges of the bins of a life table. Bin b is from edge b, not included, to edge b+1.
type axis [bins + 1]float64

// binsPerDoubling is how many bins of inSeconds it takes to double the work.
const binsPerDoubling = 5

// tailHazard is the chance to end in one bin of inSeconds, if half of the jobs end each time that their age doubles.
var tailHazard = float32(1 - math.Exp2(-1.0/binsPerDoubling))

// inSeconds is the axis for jobs without a time limit. It reaches from 10 seconds to 60 days.
var inSeconds = func() (a axis) {
	for b := range bins {
		a[b+1] = 10 * math.Exp2(float64(b)/binsPerDoubling)
	}
	return a
}()

// inLimits is the axis for jobs with a time limit, in multiples of that limit. It is finest from a quarter to the whole, and
// goes on to 8, since a fast GPU or several runs do more work than one limit's worth.
var inLimits = func() (a axis) {
	// These are the indexes of the edges at 0.25 and at 1. The bins between them are equally wide, and the others grow.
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

// remaining returns the q-quantile and the mean of the work that a job has left. done is its work so far, and most the work
// at which it will be stopped. All of these are in the axis's unit. hazard has, for each bin, the chance that a job which
// gets there ends there.
//
// Within a bin, ends are taken to be spread evenly. The quantile is rounded up to the end of its bin. So it is high enough
// even if the ends crowd at the bin's end, and it does not move with every job that is learned.
func (a *axis) remaining(hazard *[bins]float32, done, most, q float64) (quantile, mean float64) {
	quantile = most - done
	found := false
	// surviving is the chance that the job is still running at the point at.
	at := done
	surviving := 1.0
	for b := a.bin(done); b < bins && at < most; b++ {
		h := float64(hazard[b])
		width := a[b+1] - a[b]
		// density is the chance to end for each unit of the axis, given that the job has got through the bin up to at.
		density := surviving * h / max(width-h*(at-a[b]), 1e-9*width)
		step := min(a[b+1], most) - at
		survivingAfter := max(0, surviving-density*step)
		if !found && density > 0 && survivingAfter <= 1-q {
			quantile = at + step - done
			found = true
		}
		mean += step * (surviving + survivingAfter) / 2
		surviving = survivingAfter
		at += step
	}
	return quantile, mean + surviving*(most-at)
}
