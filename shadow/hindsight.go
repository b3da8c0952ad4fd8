package shadow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/internal/outlook"
	"dayahead/model"
	"dayahead/planner"
)

// Hindsight holds the forecasts of starts against the real ones. Each job counts once, by the first forecast that it was
// given while it waited.
type Hindsight struct {
	// Cycles counts the stored cycles that were read.
	Cycles int `json:"cycles"`
	// Started has the jobs that were seen to start, in the order of their real starts. NotStarted counts those that had
	// a forecast in a cycle, and were not seen to start.
	Started    []RealStart `json:"started"`
	NotStarted int         `json:"not_started"`
	// Plan is the error of Dayahead's forecasts, and Scheduler that of the scheduler's own first estimates. Both cover the
	// jobs that had such an estimate. If no job had one, as on Kueue, Plan covers all.
	Plan      StartError `json:"plan"`
	Scheduler StartError `json:"scheduler"`
	// InRange counts the jobs of Started whose start fell within the range that `dayahead why` gave. HitRate is their
	// share of Started.
	InRange int     `json:"in_range"`
	HitRate float64 `json:"hit_rate"`
}

// RealStart is a job's real start, with its first forecast.
type RealStart struct {
	ID string `json:"id"`
	// Cycle is the id of the cycle that saw the start, and Planned is the start that Dayahead expected.
	Cycle   int64     `json:"cycle"`
	Planned time.Time `json:"planned"`
	// Expected is the scheduler's first estimate, or zero if it gave none.
	Expected time.Time `json:"expected,omitzero"`
	Started  time.Time `json:"started"`
	// Range is the range that `dayahead why` first gave.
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
	text := fmt.Sprintf("of %d jobs that have started, %.0f%% did so within the range that they were first given; Dayahead was off by a median of %s (p90 %s)",
		len(h.Started), 100*h.HitRate, h.Plan.Median, h.Plan.P90)
	if h.Scheduler.Jobs > 0 {
		text += fmt.Sprintf(" and the scheduler by %s (p90 %s), over the %d jobs that it had an estimate for", h.Scheduler.Median, h.Scheduler.P90, h.Scheduler.Jobs)
	}
	return text
}

// Review reads each stored cycle that began at or after since. The result changes only with a new cycle, so callers
// should cache it.
func Review(ctx context.Context, p *planner.Planner, since time.Time) (Hindsight, error) {
	summaries, err := p.Cycles(ctx, 0) // A limit of 0 lists all, the newest first.
	if err != nil {
		return Hindsight{}, err
	}
	h := Hindsight{Started: []RealStart{}}
	awaited := awaitedJobs{}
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
		h.Started = append(h.Started, realStartsOf(cycle, since)...)
		awaited.update(cycle.Forecasts)
	}
	h.NotStarted = len(awaited)
	h.sum()
	return h, nil
}

// realStartsOf returns the jobs that were seen to start in a cycle, or in the ticks before it. It leaves out those
// whose first forecast was made before since.
func realStartsOf(cycle *planner.Cycle, since time.Time) []RealStart {
	if cycle.Forecasts == nil {
		return nil
	}
	var starts []RealStart
	for _, o := range cycle.Forecasts.Outcomes {
		if o.At.Before(since.Truncate(time.Second)) {
			continue
		}
		start := RealStart{
			ID: o.ID, Cycle: cycle.ID, Planned: o.Range.Expected, Started: o.Started,
			Range: planner.Range{Earliest: o.Range.Earliest, Planned: o.Range.Expected, Latest: o.Range.Latest},
		}
		if !o.SchedulerStart.IsZero() {
			start.Expected = notBefore(o.At, o.SchedulerStart)
		}
		starts = append(starts, start)
	}
	return starts
}

// awaitedJobs has the jobs that had a forecast start, and were not seen to start.
type awaitedJobs map[jobIdentity]bool

// jobIdentity includes the first submission, in Unix seconds, so that a job with a reused id is not taken for the
// earlier one.
type jobIdentity struct {
	id        string
	submitted int64
}

// update takes in a cycle's forecasts, which may be nil.
func (awaited awaitedJobs) update(report *outlook.Report) {
	if report == nil {
		return
	}
	for _, o := range report.Outcomes {
		delete(awaited, jobIdentity{o.ID, o.Submitted.Unix()})
	}
	for i := range report.Jobs {
		if j := &report.Jobs[i]; !j.Running && !j.Start.IsZero() {
			awaited[jobIdentity{j.ID, j.Submitted.Unix()}] = true
		} else if j.Running { // A second start has no outcome.
			delete(awaited, jobIdentity{j.ID, j.Submitted.Unix()})
		}
	}
}

// sum sorts h.Started, and fills in the figures that follow from it.
func (h *Hindsight) sum() {
	slices.SortFunc(h.Started, func(a, b RealStart) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	var all, estimated, scheduler []time.Duration
	for _, s := range h.Started {
		if !s.Started.Before(s.Range.Earliest) && !s.Started.After(s.Range.Latest) {
			h.InRange++
			h.HitRate = float64(h.InRange) / float64(len(h.Started))
		}
		all = append(all, s.Planned.Sub(s.Started))
		if !s.Expected.IsZero() {
			estimated = append(estimated, s.Planned.Sub(s.Started))
			scheduler = append(scheduler, s.Expected.Sub(s.Started))
		}
	}
	if scheduler == nil {
		estimated = all
	}
	h.Plan, h.Scheduler = startErrorOf(estimated), startErrorOf(scheduler)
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
