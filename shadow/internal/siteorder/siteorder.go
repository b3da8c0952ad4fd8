// Package siteorder has the orders of the queue that a site could give its own scheduler today, with a plugin for job
// priorities. They are baselines: the scheduler still starts the jobs, and backfills by their time limits.
package siteorder

import (
	"math"
	"time"

	"dayahead/adapters/sim"
	"dayahead/internal/forecast"
	"dayahead/model"
)

// Order sorts the queue by a formula of each job's forecast, time limit, size and wait.
type Order struct {
	// Name says which jobs go first.
	Name string
	// score is positive, and the higher the sooner the job goes.
	score func(j job) float64
}

// job has the terms of a formula. Times are in seconds.
type job struct{ forecast, limit, gpus, wait float64 }

// Orders returns the formulas that a replay tries. The expansion factor is (wait + forecast) / forecast. The last
// formula is Argonne's WFP.
func Orders() []Order {
	return []Order{
		{"shortest forecast", func(j job) float64 { return 1 / j.forecast }},
		{"least forecast × GPUs", func(j job) float64 { return 1 / (j.forecast * j.gpus) }},
		{"least time limit × GPUs", func(j job) float64 { return 1 / (j.limit * j.gpus) }},
		{"highest expansion factor", func(j job) float64 { return 1 + j.wait/j.forecast }},
		{"highest expansion factor × √GPUs", func(j job) float64 { return (1 + j.wait/j.forecast) * math.Sqrt(j.gpus) }},
		{"highest (wait / time limit)³ × GPUs", func(j job) float64 {
			waited := (1 + j.wait) / j.limit
			return waited * waited * waited * j.gpus
		}},
	}
}

const (
	// leastForecast keeps the jobs that are forecast to fail at once from passing all others for good.
	leastForecast = 10 * time.Minute
	// noLimit stands for the time limit of a job that has none.
	noLimit = 365 * 24 * time.Hour
	// scale turns the logarithm of a score into a priority. It is so large that the site's own priority only breaks ties.
	scale = 1e9
)

// sorter applies an Order. Its forecasts are medians, from the planner's model of run times.
type sorter struct {
	Order
	runTimes forecast.Model
	// known has the waiting jobs' terms. They are worked out anew from time to time, as the forecast learns.
	known   map[*sim.Ticket]knownJob
	renewAt int64
}

type knownJob struct {
	job
	submitted int64
}

// renewEvery is the seconds after which the forecasts are made anew. It is the length of the planner's cycle.
const renewEvery = 30 * 60

// Prioritizer returns what applies the order in one simulation.
func (o Order) Prioritizer() sim.Prioritizer {
	return &sorter{Order: o, known: map[*sim.Ticket]knownJob{}}
}

func (s *sorter) Priority(d sim.Desk, t *sim.Ticket) int64 {
	if d.Now() >= s.renewAt {
		s.renewAt = d.Now() + renewEvery
		clear(s.known)
	}
	j, isKnown := s.known[t]
	if !isKnown {
		j = s.describe(d.Observe(t), t.Allowed[0].Speed)
		s.known[t] = j
	}
	j.wait = float64(d.Now() - j.submitted)
	return int64(scale * math.Log(s.score(j.job)))
}

func (s *sorter) describe(o model.Observed, speed float64) knownJob {
	limit := noLimit
	if o.LimitKind == model.LimitSet {
		limit = o.Limit
	}
	median := s.runTimes.Left(forecast.JobOf(&o, speed, 0), 0.5).Quantile
	terms := job{forecast: max(median, leastForecast).Seconds(), limit: limit.Seconds(), gpus: float64(o.GPUs)}
	return knownJob{terms, o.ID.Submitted.Unix()}
}

func (s *sorter) Ended(d sim.Desk, t *sim.Ticket) {
	o := d.Observe(t)
	ended := forecast.JobOf(&o, t.Pool.Speed, o.Ended.Sub(o.Started))
	ended.ID = o.ID.ID
	s.runTimes.Ended(ended, o.Ended)
}

// EarliestDeadline puts the jobs whose deadline is still ahead before all others, the earliest first. The others keep
// the site's own order.
type EarliestDeadline struct{}

// Priority implements [sim.Prioritizer].
func (EarliestDeadline) Priority(d sim.Desk, t *sim.Ticket) int64 {
	if t.Deadline == sim.Never || t.Deadline <= d.Now() {
		return 0
	}
	// A second counts for more than any priority of the site's, and the result is positive up to the year 10000.
	const perSecond, farFuture = 1 << 22, 1 << 38
	return perSecond * max(1, farFuture-t.Deadline)
}

// Ended implements [sim.Prioritizer].
func (EarliestDeadline) Ended(sim.Desk, *sim.Ticket) {}
