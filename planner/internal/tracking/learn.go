package tracking

import (
	"slices"
	"time"

	"dayahead/internal/forecast"
	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
)

// Learn trains a forecast on the run times of a fleet's running and ended jobs. past has, by cluster, further jobs that
// ended before the previous read. A run that is still going, or was cut short, only tells the forecast that its job needs at
// least that long.
func Learn(runTimes *forecast.Model, f *fleet.Fleet, past map[string][]model.Observed) {
	type sample struct {
		job forecast.Job
		at  time.Time
		// complete says that the job ran to its own end.
		complete bool
	}
	var samples []sample
	add := func(c *fleet.Cluster, jobs []model.Observed) {
		for i := range jobs {
			o := &jobs[i]
			at := f.Now
			if o.Phase == model.PhaseEnded {
				at = o.Ended
			} else if o.Phase != model.PhaseRunning {
				continue
			}
			speed := f.SpeedOf(c, o)
			if speed == 0 || o.Started.IsZero() || !at.After(o.Started) || observed.GPUs(o) <= 0 {
				continue
			}
			job := forecast.JobOf(o, speed, at.Sub(o.Started))
			job.ID = c.StoredName(o.ID)
			complete := o.Phase == model.PhaseEnded && !slices.Contains(observed.CutShort, o.Status)
			samples = append(samples, sample{job, at, complete})
		}
	}
	for _, c := range f.Clusters {
		add(c, past[c.Cluster])
		add(c, c.Jobs)
	}
	// The forecast gives more weight to the samples that it gets later, and a cluster lists its jobs in any order.
	slices.SortStableFunc(samples, func(a, b sample) int { return a.at.Compare(b.at) })
	for _, s := range samples {
		if s.complete {
			runTimes.Ended(s.job, s.at)
		} else {
			runTimes.Running(s.job, s.at)
		}
	}
}
