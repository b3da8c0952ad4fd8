package budget

import (
	"fmt"
	"math"
	"slices"
	"time"

	"dayahead/model"
)

// The books keep a histogram of waits for each size of job. Its steps grow with the logarithm of the wait.

// countWait counts a job's wait from its submission to its first start.
func (b *Books) countWait(run *Run) {
	seconds := max(0, run.Started.Sub(run.Submitted).Seconds())
	step := min(waitSteps-1, int(math.Round(stepsPerDoubling*math.Log2(1+seconds))))
	// Add 1 job at the time of its start, in a bucket that is a day wide by default.
	b.Waits.add(waitKey(model.SizeClass(run.GPUs), step), run.Started.Unix(), waitBucketWidths*b.bucketWidth(), 1)
}

// waitKey names one step of one size's histogram in Books.Waits.
func waitKey(size string, step int) string { return fmt.Sprintf("%s %d", size, step) }

// Wait sums up how long the jobs of one size waited for their first start.
type Wait struct {
	// Size is a range of GPUs, such as "2-8".
	Size string
	Jobs int
	// P50 and P90 are the median and the 90th percentile, right to within a tenth.
	P50, P90 time.Duration
}

// WaitsBySize returns a summary for each size of which a job has started in the window.
func (b *Books) WaitsBySize() (all []Wait) {
	for _, size := range model.SizeClasses() {
		var jobsUpTo [waitSteps]float64
		jobs := 0.0
		for step := range jobsUpTo {
			// Since time 0 is all that the books keep, which is one window.
			jobs += b.Waits.Since(waitKey(size, step), 0)
			jobsUpTo[step] = jobs
		}
		quantile := func(share float64) time.Duration {
			step, _ := slices.BinarySearch(jobsUpTo[:], share*jobs)
			return time.Duration(math.Round(math.Exp2(float64(step)/stepsPerDoubling)-1)) * time.Second
		}
		if jobs > 0 {
			all = append(all, Wait{Size: size, Jobs: int(jobs), P50: quantile(0.5), P90: quantile(0.9)})
		}
	}
	return all
}
