package shadow

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"dayahead/planner"
)

// Reporter makes the daily report and the usage report from the planner's stored cycles. It reads each cycle only
// once, and keeps running totals. It is safe for concurrent use.
type Reporter struct {
	planner *planner.Planner
	zone    *time.Location

	mu sync.Mutex
	// lastRead is the id of the newest cycle in the totals.
	lastRead int64
	// days is by date, such as 2026-03-03.
	days map[string]*dayTally
	// started has each job's real start with its first forecast, and runs has each run's use of its GPUs.
	started []RealStart
	runs    usageByRun
}

// dayTally is the running total of one day.
type dayTally struct {
	// failed counts those of the cycles that made no plan.
	cycles, failed int
	// jobs has, by id, each job's differences in all the day's cycles merged into one.
	jobs map[string]Difference
}

// NewReporter returns a reporter whose days begin at midnight in a zone.
func NewReporter(p *planner.Planner, zone *time.Location) *Reporter {
	return &Reporter{planner: p, zone: zone, days: map[string]*dayTally{}, runs: newUsageByRun()}
}

func (r *Reporter) dateOf(t time.Time) string { return t.In(r.zone).Format(time.DateOnly) }

// midnight returns the beginning of a day. With daysAgo 0, that is the day of now.
func (r *Reporter) midnight(now time.Time, daysAgo int) time.Time {
	year, month, day := now.In(r.zone).Date()
	return time.Date(year, month, day-daysAgo, 0, 0, 0, 0, r.zone)
}

// readNewCycles adds the cycles stored since the last call, and forgets what is older than ReportedDays.
func (r *Reporter) readNewCycles(ctx context.Context, now time.Time) error {
	since := r.midnight(now, ReportedDays)
	oldest := r.dateOf(since)
	summaries, err := r.planner.Cycles(ctx, 0) // A limit of 0 lists all, the newest first.
	if err != nil {
		return err
	}
	for _, summary := range slices.Backward(summaries) {
		if summary.ID <= r.lastRead || r.dateOf(summary.At) < oldest {
			continue
		}
		cycle, err := r.planner.Cycle(ctx, summary.ID)
		if errors.Is(err, planner.ErrNoCycle) {
			continue // The store dropped this old cycle after it was listed.
		} else if err != nil {
			return err
		}
		r.add(cycle)
	}
	maps.DeleteFunc(r.days, func(date string, _ *dayTally) bool { return date < oldest })
	r.started = slices.DeleteFunc(r.started, func(s RealStart) bool { return s.Started.Before(since) })
	maps.DeleteFunc(r.runs.all, func(_ runIdentity, u planner.JobUsage) bool { return u.Allocated.Until.Before(since) })
	return nil
}

// add takes a cycle into the running totals.
func (r *Reporter) add(cycle *planner.Cycle) {
	r.lastRead = cycle.ID
	r.started = append(r.started, realStartsOf(cycle, time.Time{})...)
	r.runs.addCycle(cycle)
	date := r.dateOf(cycle.At)
	if r.days[date] == nil {
		r.days[date] = &dayTally{jobs: map[string]Difference{}}
	}
	tally := r.days[date]
	tally.cycles++
	if !cycle.Planned {
		tally.failed++
	}
	for _, d := range Compare(cycle).Jobs {
		sum := tally.jobs[d.ID]
		// The day's first timing stands, but one with an estimate from the scheduler replaces one without.
		if sum.Timing == "" || sum.Timing == TimingNoEstimate && d.Timing != "" {
			sum.Timing = d.Timing
		}
		if !d.Pause.IsZero() {
			sum.Pause = d.Pause
		}
		sum.Moved = sum.Moved || d.Moved
		sum.Rented = sum.Rented || d.Rented
		tally.jobs[d.ID] = sum
	}
}
