package shadow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner"
)

// Hindsight holds planned and expected starts against the real ones. Each job counts once: by the first
// cycle in which both the plan and the scheduler gave it a start, or else the first in which the plan did.
type Hindsight struct {
	Cycles int `json:"cycles"`
	// Started are the jobs that a later cycle saw start, by real start. NotStarted counts the rest.
	Started    []RealStart `json:"started"`
	NotStarted int         `json:"not_started"`
	// Plan and Scheduler are over the same jobs: those that started, and that both gave a start.
	Plan      StartError `json:"plan"`
	Scheduler StartError `json:"scheduler"`
	// InRange counts those of Started that did so within the range that Why gave, and HitRate is their share.
	InRange int     `json:"in_range"`
	HitRate float64 `json:"hit_rate"`
}

// RealStart is a job's start, and what a cycle before it had said.
type RealStart struct {
	ID      string    `json:"id"`
	Cycle   int64     `json:"cycle"`
	Planned time.Time `json:"planned"`
	// Expected is zero if the scheduler gave no estimate.
	Expected time.Time `json:"expected,omitzero"`
	Started  time.Time `json:"started"`
	// Range is the one that Why gave for the start.
	Range planner.Range `json:"range"`
}

// StartError is how far forecast starts were from real ones.
type StartError struct {
	Jobs int `json:"jobs"`
	// Median and P90 are of the distance either way.
	Median model.Duration `json:"median"`
	P90    model.Duration `json:"p90"`
	// Bias is the mean of forecast less real: it is positive if jobs started sooner than forecast.
	Bias model.Duration `json:"bias"`
}

// String is fit for a log line.
func (h Hindsight) String() string {
	if h.Plan.Jobs == 0 {
		return fmt.Sprintf("%d planned jobs have started, none of them with an estimate from the scheduler", len(h.Started))
	}
	return fmt.Sprintf("over %d jobs that have started, the plan was off by a median of %s (p90 %s) and the scheduler by %s (p90 %s)",
		h.Plan.Jobs, h.Plan.Median, h.Plan.P90, h.Scheduler.Median, h.Scheduler.P90)
}

// Review reads each stored cycle that began at or after since. Its result changes only with a new cycle, so keep it.
func Review(ctx context.Context, p *planner.Planner, since time.Time) (Hindsight, error) {
	summaries, err := p.Cycles(ctx, 0)
	if err != nil {
		return Hindsight{}, err
	}
	h, forecasts := Hindsight{Started: []RealStart{}}, startForecasts{}
	for _, summary := range slices.Backward(summaries) {
		if summary.At.Before(since) {
			continue
		}
		cycle, err := p.Cycle(ctx, summary.ID)
		if errors.Is(err, planner.ErrNoCycle) {
			continue // A cycle that has just ended dropped it.
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return Hindsight{}, err
		}
		h.Cycles++
		forecasts.settle(cycle)
		forecasts.note(cycle)
	}
	h.sum(forecasts)
	return h, nil
}

// startForecasts goes by cluster, id and first submission, so that a reused id settles nothing.
type startForecasts map[jobIdentity]*startForecast

type jobIdentity struct {
	cluster, id string
	submitted   int64
}

func identityOf(id model.JobID) jobIdentity {
	return jobIdentity{id.Cluster, id.ID, id.Submitted.Unix()}
}

type startForecast struct {
	RealStart
	made time.Time
}

func (forecasts startForecasts) note(cycle *planner.Cycle) {
	outlooks := cycle.Outlooks()
	for _, d := range Compare(cycle).Jobs {
		key := identityOf(d.job)
		before := forecasts[key]
		better := before == nil || before.Started.IsZero() && before.Expected.IsZero() && !d.ExpectedStart.IsZero()
		if !better || d.Start.IsZero() || d.job.ID == "" {
			continue
		}
		f := &startForecast{RealStart{ID: d.ID, Cycle: cycle.ID, Planned: notBefore(cycle.At, d.Start), Range: outlooks[d.ID].Start}, cycle.At}
		if !d.ExpectedStart.IsZero() {
			f.Expected = notBefore(cycle.At, d.ExpectedStart)
		}
		forecasts[key] = f
	}
}

// skew is how far the scheduler's clock may be behind ours.
const skew = time.Minute

// settle takes a start long before the forecast for an earlier run's.
func (forecasts startForecasts) settle(cycle *planner.Cycle) {
	for _, state := range cycle.States {
		for i := range state.Jobs {
			o := &state.Jobs[i]
			// Slurm gives a job that is cancelled while it waits a start, equal to its end.
			ran := o.Phase == model.PhaseRunning || len(o.Holds) > 0 || o.Ended.After(o.Started)
			if f := forecasts[identityOf(o.ID)]; f != nil && ran && f.Started.IsZero() && o.Started.After(f.made.Add(-skew)) {
				f.Started = o.Started
			}
		}
	}
}

func (h *Hindsight) sum(forecasts startForecasts) {
	var plan, scheduler []time.Duration
	for _, f := range forecasts {
		if f.Started.IsZero() {
			h.NotStarted++
			continue
		}
		h.Started = append(h.Started, f.RealStart)
	}
	slices.SortFunc(h.Started, func(a, b RealStart) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	for _, s := range h.Started {
		if !s.Started.Before(s.Range.Earliest.Add(-skew)) && !s.Started.After(s.Range.Latest) {
			h.InRange++
			h.HitRate = float64(h.InRange) / float64(len(h.Started))
		}
		if !s.Expected.IsZero() {
			plan, scheduler = append(plan, s.Planned.Sub(s.Started)), append(scheduler, s.Expected.Sub(s.Started))
		}
	}
	h.Plan, h.Scheduler = startErrorOf(plan), startErrorOf(scheduler)
}

func startErrorOf(misses []time.Duration) StartError {
	n := len(misses)
	if n == 0 {
		return StartError{}
	}
	var mean time.Duration
	for i, miss := range misses {
		mean, misses[i] = mean+miss/time.Duration(n), miss.Abs()
	}
	slices.Sort(misses)
	rounded := func(d time.Duration) model.Duration { return model.Duration(d.Round(time.Second)) }
	rank := func(percent int) model.Duration { return rounded(misses[(n*percent+99)/100-1]) }
	return StartError{Jobs: n, Median: rank(50), P90: rank(90), Bias: rounded(mean)}
}
