package shadow

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"dayahead/planner"
)

// ReportedDays is how far back a Reporter remembers.
const ReportedDays = 31

// Daily is the plans against the scheduler, day by day. It shows no saving.
type Daily struct {
	// Days are the newest first, without those that had no cycle.
	Days []Day `json:"days"`
	// Starts is over all of them.
	Starts Starts `json:"starts"`
}

// Day counts a job once in each figure. Its timing is that of the day's first cycle in which the scheduler had an estimate.
type Day struct {
	Date   string `json:"date"`
	Cycles int    `json:"cycles"`
	Failed int    `json:"failed"`

	Earlier    int `json:"earlier"`
	Later      int `json:"later"`
	Same       int `json:"same"`
	NoEstimate int `json:"no_estimate"`
	Pauses     int `json:"pauses"`
	Moves      int `json:"moves"`
	Rented     int `json:"rented"`

	Starts Starts `json:"starts"`
}

// Starts is Hindsight in figures alone.
type Starts struct {
	Jobs      int        `json:"jobs"`
	InRange   int        `json:"in_range"`
	HitRate   float64    `json:"hit_rate"`
	Plan      StartError `json:"plan"`
	Scheduler StartError `json:"scheduler"`
}

// Reporter sums up stored cycles by day, and reads each only once. It is safe for concurrent use.
type Reporter struct {
	planner *planner.Planner
	zone    *time.Location

	mu        sync.Mutex
	read      int64
	days      map[string]*dayTally
	forecasts startForecasts
	runs      runUsages
}

type dayTally struct {
	cycles, failed int
	jobs           map[string]Difference
}

// NewReporter returns a reporter whose days begin at midnight in a zone.
func NewReporter(p *planner.Planner, zone *time.Location) *Reporter {
	return &Reporter{planner: p, zone: zone, days: map[string]*dayTally{}, forecasts: startForecasts{}, runs: newRunUsages()}
}

func (r *Reporter) dateOf(t time.Time) string { return t.In(r.zone).Format(time.DateOnly) }

// midnight returns the beginning of the day that lies so many before now's.
func (r *Reporter) midnight(now time.Time, daysAgo int) time.Time {
	year, month, day := now.In(r.zone).Date()
	return time.Date(year, month, day-daysAgo, 0, 0, 0, 0, r.zone)
}

// Daily reports so many days up to now's. What it has read when the context ends is kept for the next call.
func (r *Reporter) Daily(ctx context.Context, now time.Time, days int) (Daily, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.catchUp(ctx, now); err != nil {
		return Daily{}, err
	}
	first := r.dateOf(r.midnight(now, days-1))
	daily := Daily{Starts: r.starts(func(date string) bool { return date >= first })}
	for _, date := range slices.Backward(slices.Sorted(maps.Keys(r.days))) {
		if date < first {
			break
		}
		var c Comparison
		tally := r.days[date]
		for _, d := range tally.jobs {
			c.add(d)
		}
		daily.Days = append(daily.Days, Day{
			date, tally.cycles, tally.failed, c.Earlier, c.Later, c.Same, c.NoEstimate, c.Pauses, c.Moves, c.Rented,
			r.starts(func(other string) bool { return other == date }),
		})
	}
	return daily, nil
}

func (r *Reporter) catchUp(ctx context.Context, now time.Time) error {
	since := r.midnight(now, ReportedDays)
	oldest := r.dateOf(since)
	summaries, err := r.planner.Cycles(ctx, 0)
	if err != nil {
		return err
	}
	for _, summary := range slices.Backward(summaries) {
		if summary.ID <= r.read || r.dateOf(summary.At) < oldest {
			continue
		}
		cycle, err := r.planner.Cycle(ctx, summary.ID)
		if errors.Is(err, planner.ErrNoCycle) {
			continue // A cycle that has just ended dropped it.
		} else if err != nil {
			return err
		}
		r.add(cycle)
	}
	maps.DeleteFunc(r.days, func(date string, _ *dayTally) bool { return date < oldest })
	maps.DeleteFunc(r.forecasts, func(_ jobIdentity, f *startForecast) bool { return r.dateOf(f.made) < oldest })
	maps.DeleteFunc(r.runs.all, func(_ runIdentity, u planner.JobUsage) bool { return u.Allocated.Until.Before(since) })
	return nil
}

func (r *Reporter) add(cycle *planner.Cycle) {
	r.read = cycle.ID
	r.forecasts.settle(cycle)
	r.forecasts.note(cycle)
	r.runs.note(cycle)
	date := r.dateOf(cycle.At)
	if r.days[date] == nil {
		r.days[date] = &dayTally{jobs: map[string]Difference{}}
	}
	tally := r.days[date]
	if tally.cycles++; !cycle.Planned {
		tally.failed++
	}
	for _, d := range Compare(cycle).Jobs {
		sum := tally.jobs[d.ID]
		if sum.Timing == "" || sum.Timing == TimingNoEstimate && d.Timing != "" {
			sum.Timing = d.Timing
		}
		if !d.Pause.IsZero() {
			sum.Pause = d.Pause
		}
		sum.Moved, sum.Rented = sum.Moved || d.Moved, sum.Rented || d.Rented
		tally.jobs[d.ID] = sum
	}
}

func (r *Reporter) starts(on func(date string) bool) Starts {
	forecasts := maps.Clone(r.forecasts)
	maps.DeleteFunc(forecasts, func(_ jobIdentity, f *startForecast) bool { return f.Started.IsZero() || !on(r.dateOf(f.Started)) })
	var h Hindsight
	h.sum(forecasts)
	return Starts{len(h.Started), h.InRange, h.HitRate, h.Plan, h.Scheduler}
}

// WriteCSV writes a row for each day. It holds dates and numbers only, so a spreadsheet finds nothing to run in it.
func (d Daily) WriteCSV(w io.Writer) error {
	rows := [][]string{{
		"date", "cycles", "failed", "earlier", "later", "same", "no_estimate", "pauses", "moves", "rented",
		"started", "in_range", "compared", "plan_median_error_s", "scheduler_median_error_s",
	}}
	for _, day := range d.Days {
		row, s := []string{day.Date}, day.Starts
		for _, n := range []int{
			day.Cycles, day.Failed, day.Earlier, day.Later, day.Same, day.NoEstimate, day.Pauses, day.Moves, day.Rented, s.Jobs, s.InRange,
			s.Plan.Jobs, int(time.Duration(s.Plan.Median).Seconds()), int(time.Duration(s.Scheduler.Median).Seconds()),
		} {
			row = append(row, strconv.Itoa(n))
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}
