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
	// Cycles counts the stored cycles that were read.
	Cycles int `json:"cycles"`
	// Started has the jobs that a later cycle saw start, in the order of their real starts. NotStarted counts the rest.
	Started    []RealStart `json:"started"`
	NotStarted int         `json:"not_started"`
	// Plan and Scheduler cover the same jobs: those that have started, and for which both had forecast a start.
	Plan      StartError `json:"plan"`
	Scheduler StartError `json:"scheduler"`
	// InRange counts the jobs of Started whose start fell within the range that `dayahead why` gave. HitRate is their
	// share of Started.
	InRange int     `json:"in_range"`
	HitRate float64 `json:"hit_rate"`
}

// RealStart is a job's real start, with the forecasts that an earlier cycle had for it.
type RealStart struct {
	ID string `json:"id"`
	// Cycle is the id of that earlier cycle, and Planned is the start in its plan.
	Cycle   int64     `json:"cycle"`
	Planned time.Time `json:"planned"`
	// Expected is the scheduler's estimate in that cycle, or zero if it gave none.
	Expected time.Time `json:"expected,omitzero"`
	Started  time.Time `json:"started"`
	// Range is the range that `dayahead why` gave for the start in that cycle.
	Range planner.Range `json:"range"`
}

// StartError is how far forecast starts were from real ones.
type StartError struct {
	Jobs int `json:"jobs"`
	// Median and P90 are of the absolute error.
	Median model.Duration `json:"median"`
	P90    model.Duration `json:"p90"`
	// Bias is the mean of forecast minus real start: it is positive if jobs started sooner than forecast.
	Bias model.Duration `json:"bias"`
}

// String sums up the errors in one line, for the log.
func (h Hindsight) String() string {
	if h.Plan.Jobs == 0 {
		return fmt.Sprintf("%d planned jobs have started, none of them with an estimate from the scheduler", len(h.Started))
	}
	return fmt.Sprintf("over %d jobs that have started, the plan was off by a median of %s (p90 %s) and the scheduler by %s (p90 %s)",
		h.Plan.Jobs, h.Plan.Median, h.Plan.P90, h.Scheduler.Median, h.Scheduler.P90)
}

// Review reads each stored cycle that began at or after since. The result changes only with a new cycle, so callers
// should cache it.
func Review(ctx context.Context, p *planner.Planner, since time.Time) (Hindsight, error) {
	summaries, err := p.Cycles(ctx, 0) // A limit of 0 lists all, the newest first.
	if err != nil {
		return Hindsight{}, err
	}
	h := Hindsight{Started: []RealStart{}}
	forecasts := startForecasts{}
	for _, summary := range slices.Backward(summaries) {
		if summary.At.Before(since) {
			continue
		}
		cycle, err := p.Cycle(ctx, summary.ID)
		if errors.Is(err, planner.ErrNoCycle) {
			continue // The store dropped this old cycle after it was listed.
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return Hindsight{}, err
		}
		h.Cycles++
		forecasts.recordStarts(cycle)
		forecasts.recordForecasts(cycle)
	}
	h.sum(forecasts)
	return h, nil
}

// startForecasts holds the one forecast by which each job is judged.
type startForecasts map[jobIdentity]*startForecast

// jobIdentity includes the first submission, in Unix seconds, so that a job with a reused id is not taken for the
// earlier one.
type jobIdentity struct {
	cluster, id string
	submitted   int64
}

func identityOf(id model.JobID) jobIdentity {
	return jobIdentity{id.Cluster, id.ID, id.Submitted.Unix()}
}

// startForecast is a forecast made at madeAt. Its Started is zero until the job is seen to start.
type startForecast struct {
	RealStart
	madeAt time.Time
}

// recordForecasts keeps a cycle's planned start for each job that has no forecast yet. It replaces an earlier forecast
// only if that lacked the scheduler's estimate, this one has it, and the job has not started.
func (forecasts startForecasts) recordForecasts(cycle *planner.Cycle) {
	outlooks := cycle.Outlooks()
	for _, d := range Compare(cycle).Jobs {
		key := identityOf(d.job)
		before := forecasts[key]
		better := before == nil || before.Started.IsZero() && before.Expected.IsZero() && !d.ExpectedStart.IsZero()
		if !better || d.Start.IsZero() || d.job.ID == "" {
			continue
		}
		f := &startForecast{
			RealStart: RealStart{ID: d.ID, Cycle: cycle.ID, Planned: notBefore(cycle.At, d.Start), Range: outlooks[d.ID].Start},
			madeAt:    cycle.At,
		}
		if !d.ExpectedStart.IsZero() {
			f.Expected = notBefore(cycle.At, d.ExpectedStart)
		}
		forecasts[key] = f
	}
}

// recordStarts fills in the real start of each forecast job that the cycle saw running or ended. It ignores a start
// from before the forecast was made, which belongs to an earlier run of the job.
func (forecasts startForecasts) recordStarts(cycle *planner.Cycle) {
	for _, state := range cycle.States {
		for i := range state.Jobs {
			o := &state.Jobs[i]
			// Slurm gives a job that is cancelled while it waits a start, equal to its end.
			ran := o.Phase == model.PhaseRunning || len(o.Holds) > 0 || o.Ended.After(o.Started)
			if f := forecasts[identityOf(o.ID)]; f != nil && ran && f.Started.IsZero() && o.Started.After(f.madeAt.Add(-maxClockSkew)) {
				f.Started = o.Started
			}
		}
	}
}

// sum fills in all of h but Cycles.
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
		if !s.Started.Before(s.Range.Earliest.Add(-maxClockSkew)) && !s.Started.After(s.Range.Latest) {
			h.InRange++
			h.HitRate = float64(h.InRange) / float64(len(h.Started))
		}
		if !s.Expected.IsZero() {
			plan = append(plan, s.Planned.Sub(s.Started))
			scheduler = append(scheduler, s.Expected.Sub(s.Started))
		}
	}
	h.Plan, h.Scheduler = startErrorOf(plan), startErrorOf(scheduler)
}

// startErrorOf sums up errors, each a forecast minus a real start. It overwrites errs.
func startErrorOf(errs []time.Duration) StartError {
	n := len(errs)
	if n == 0 {
		return StartError{}
	}
	var mean time.Duration
	for i, signed := range errs {
		mean += signed / time.Duration(n)
		errs[i] = signed.Abs()
	}
	slices.Sort(errs)
	rounded := func(d time.Duration) model.Duration { return model.Duration(d.Round(time.Second)) }
	// A percentile goes by the nearest rank: percent of n, rounded up.
	percentile := func(percent int) model.Duration { return rounded(errs[(n*percent+99)/100-1]) }
	return StartError{Jobs: n, Median: percentile(50), P90: percentile(90), Bias: rounded(mean)}
}
