package shadow

import (
	"context"
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"
)

// ReportedDays is how many days back a Reporter remembers.
const ReportedDays = 31

// Daily holds the plans against the scheduler, day by day. It shows no saving, since the plans were not applied.
type Daily struct {
	// Days has the newest day first, and leaves out days without a cycle.
	Days []Day `json:"days"`
	// Starts covers all the days together.
	Starts Starts `json:"starts"`
}

// Day has the counts of a [Comparison] for all the cycles of one day. A job counts once in each figure, with the
// timing that it had in the day's first cycle in which the scheduler gave an estimate.
type Day struct {
	Date   string `json:"date"`
	Cycles int    `json:"cycles"`
	// Failed counts those of Cycles that made no plan.
	Failed int `json:"failed"`

	Earlier    int `json:"earlier"`
	Later      int `json:"later"`
	Same       int `json:"same"`
	NoEstimate int `json:"no_estimate"`
	Pauses     int `json:"pauses"`
	Moves      int `json:"moves"`
	Rented     int `json:"rented"`

	Starts Starts `json:"starts"`
}

// Starts compares forecast starts with real ones. It has the figures of a [Hindsight], without its list of jobs.
type Starts struct {
	// Jobs counts the jobs that had a forecast and have started, and InRange those that did so within the range that
	// they were first given. HitRate is InRange divided by Jobs.
	Jobs    int     `json:"jobs"`
	InRange int     `json:"in_range"`
	HitRate float64 `json:"hit_rate"`
	// Plan and Scheduler say how far the forecasts of each were from the real starts.
	Plan      StartError `json:"plan"`
	Scheduler StartError `json:"scheduler"`
}

// Daily reports on the given number of days, of which the last is the day of now. If the context ends first, the
// cycles read so far are kept for the next call.
func (r *Reporter) Daily(ctx context.Context, now time.Time, days int) (Daily, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.readNewCycles(ctx, now); err != nil {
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
			Date: date, Cycles: tally.cycles, Failed: tally.failed,
			Earlier: c.Earlier, Later: c.Later, Same: c.Same, NoEstimate: c.NoEstimate,
			Pauses: c.Pauses, Moves: c.Moves, Rented: c.Rented,
			Starts: r.starts(func(other string) bool { return other == date }),
		})
	}
	return daily, nil
}

// starts sums up the jobs that really started on a date for which includes returns true.
func (r *Reporter) starts(includes func(date string) bool) Starts {
	h := Hindsight{Started: slices.DeleteFunc(slices.Clone(r.started), func(s RealStart) bool { return !includes(r.dateOf(s.Started)) })}
	h.sum()
	return Starts{len(h.Started), h.InRange, h.HitRate, h.Plan, h.Scheduler}
}

// WriteCSV writes a row for each day. The cells are dates and numbers only, so a spreadsheet finds no formula to run.
func (d Daily) WriteCSV(w io.Writer) error {
	rows := [][]string{{
		"date", "cycles", "failed", "earlier", "later", "same", "no_estimate", "pauses", "moves", "rented",
		"started", "in_range", "compared", "plan_median_error_s", "scheduler_median_error_s",
	}}
	for _, day := range d.Days {
		row := []string{day.Date}
		s := day.Starts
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
