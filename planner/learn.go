package planner

import (
	"cmp"
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/forecast"
)

// Forecast is what has been learned of run times, and of the teams' use. The zero value knows nothing.
// It and its makers are not safe for concurrent use.
type Forecast struct {
	model forecast.Model
	books budget.Books
}

// NewMaker learns from the states' ended and running jobs, as a cycle does, and returns a maker that
// goes by all that the forecast has learned. A job that is shown again counts once.
func (f *Forecast) NewMaker(config Config, now time.Time, states ...model.State) (*Maker, error) {
	m, err := makerOf(config, now, states, &f.books)
	if err == nil {
		m.learn(f, nil)
	}
	return m, err
}

// cutShort are the statuses of a run that ended before its work did.
var cutShort = []string{"PREEMPTED", "REQUEUED", "RESIZING", "NODE_FAIL", "BOOT_FAIL", "FailedToStart", "OutOfSync", "OwnerNotFound", "WorkloadSliceReplaced"}

// learn makes f the maker's forecast, and teaches it the maker's jobs and, by cluster, those that ended earlier.
func (m *Maker) learn(f *Forecast, past map[string][]model.Observed) {
	type lesson struct {
		job   forecast.Job
		at    time.Time
		ended bool
	}
	var lessons []lesson
	add := func(c *cluster, jobs []model.Observed) {
		for i := range jobs {
			o, at := &jobs[i], m.now
			if o.Phase == model.PhaseEnded {
				at = o.Ended
			} else if o.Phase != model.PhaseRunning {
				continue
			}
			speed := m.speedOf(c, o)
			if speed == 0 || o.Started.IsZero() || !at.After(o.Started) || gpusOf(o) <= 0 {
				continue
			}
			job := forecastJob(o, speed, at.Sub(o.Started))
			job.ID = c.storedName(o.ID)
			lessons = append(lessons, lesson{job, at, o.Phase == model.PhaseEnded && !slices.Contains(cutShort, o.Status)})
		}
	}
	for _, c := range m.clusters {
		add(c, past[c.Cluster])
		add(c, c.Jobs)
	}
	// Later lessons count for more, and a cluster lists its jobs in any order.
	slices.SortStableFunc(lessons, func(a, b lesson) int { return a.at.Compare(b.at) })
	m.forecast = &f.model
	for _, l := range lessons {
		if l.ended {
			f.model.Ended(l.job, l.at)
		} else {
			f.model.Running(l.job, l.at)
		}
	}
}

// speedOf returns the speed of the slowest GPUs that a job has or had, or zero if none of its nodes is known.
func (m *Maker) speedOf(c *cluster, o *model.Observed) (speed float64) {
	for _, h := range o.Holds {
		if p := m.poolOf[c.prefix+h.Node]; p != nil && (speed == 0 || p.gpu.Speed < speed) {
			speed = p.gpu.Speed
		}
	}
	return speed
}

func gpusOf(o *model.Observed) int { return cmp.Or(o.GPUs, o.Nodes*o.GPUsPerNode) }

// forecastJob describes a job whose present run has taken so long at a speed.
func forecastJob(o *model.Observed, speed float64, ran time.Duration) forecast.Job {
	job := forecast.Job{User: o.User, Team: o.Account, Name: o.Name, GPUs: gpusOf(o), Speed: speed, Earlier: min(max(0, o.Earlier), 10*year)}
	if limit, ok := limitOf(o); ok {
		job.Limit = limit
	}
	// Rounding up keeps a job that its limit stopped from looking as if it had ended just before.
	job.Done = job.Earlier + time.Duration(math.Ceil(min(float64(ran)*speed, float64(100*year))))
	return job
}
