package forecast

import (
	"cmp"
	"math"
	"time"

	"dayahead/model"
)

// JobOf describes a cluster's job for the forecast. ran is the length of its present or last run so far, on GPUs of the
// given speed.
func JobOf(o *model.Observed, speed float64, ran time.Duration) Job {
	const year = 365 * 24 * time.Hour
	job := Job{
		User: o.User, Team: o.Account, Name: o.Name, GPUs: cmp.Or(o.GPUs, o.Nodes*o.GPUsPerNode), Speed: speed,
		// Earlier is the work that earlier runs have saved. It is bounded, here and in Done below, so that no sum overflows.
		Earlier: min(max(0, o.Earlier), 10*year),
	}
	// If the adapter gives no kind, any positive limit counts as set.
	if o.LimitKind == model.LimitSet || o.LimitKind == "" && o.Limit > 0 {
		job.Limit = min(o.Limit, year)
	}
	// Round up, so that a job that was stopped at its time limit does not seem to have ended just before the limit.
	job.Done = job.Earlier + time.Duration(math.Ceil(min(float64(ran)*speed, float64(100*year))))
	return job
}
