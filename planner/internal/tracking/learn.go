package tracking

import (
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/forecast"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
)

// Learn teaches a forecast the run times of a fleet's running and ended jobs. past has, by cluster, further jobs that ended earlier.
func Learn(runTimes *forecast.Model, f *fleet.Fleet, past map[string][]model.Observed) {
	type lesson struct {
		job   forecast.Job
		at    time.Time
		ended bool
	}
	var lessons []lesson
	add := func(c *fleet.Cluster, jobs []model.Observed) {
		for i := range jobs {
			o, at := &jobs[i], f.Now
			if o.Phase == model.PhaseEnded {
				at = o.Ended
			} else if o.Phase != model.PhaseRunning {
				continue
			}
			speed := f.SpeedOf(c, o)
			if speed == 0 || o.Started.IsZero() || !at.After(o.Started) || observed.GPUs(o) <= 0 {
				continue
			}
			job := ForecastJob(o, speed, at.Sub(o.Started))
			job.ID = c.StoredName(o.ID)
			lessons = append(lessons, lesson{job, at, o.Phase == model.PhaseEnded && !slices.Contains(observed.CutShort, o.Status)})
		}
	}
	for _, c := range f.Clusters {
		add(c, past[c.Cluster])
		add(c, c.Jobs)
	}
	// Later lessons count for more, and a cluster lists its jobs in any order.
	slices.SortStableFunc(lessons, func(a, b lesson) int { return a.at.Compare(b.at) })
	for _, l := range lessons {
		if l.ended {
			runTimes.Ended(l.job, l.at)
		} else {
			runTimes.Running(l.job, l.at)
		}
	}
}

// ForecastJob describes a job whose present run has taken so long at a speed.
func ForecastJob(o *model.Observed, speed float64, ran time.Duration) forecast.Job {
	job := forecast.Job{User: o.User, Team: o.Account, Name: o.Name, GPUs: observed.GPUs(o), Speed: speed, Earlier: min(max(0, o.Earlier), 10*times.Year)}
	if limit, ok := observed.Limit(o); ok {
		job.Limit = limit
	}
	// Rounding up keeps a job that its limit stopped from looking as if it had ended just before.
	job.Done = job.Earlier + time.Duration(math.Ceil(min(float64(ran)*speed, float64(100*times.Year))))
	return job
}
