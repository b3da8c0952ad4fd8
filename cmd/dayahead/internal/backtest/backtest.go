// Package backtest shows how well the forecasts of starts would have done on a site's own history.
package backtest

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"time"

	"dayahead/adapters/sim"
	"dayahead/internal/outlook"
)

const (
	// AskedAfter is how long after its submission a job that still waits gets its forecast.
	AskedAfter = 5 * time.Minute
	// Floor is added to each wait before two are compared, since a few minutes matter to nobody.
	Floor = 10 * time.Minute
	// longestWarmUp is the time at the start of a history in which the forecasts only learn. A short history gives them
	// its first half.
	longestWarmUp = 14 * 24 * time.Hour
)

// Result is a backtest's outcome.
type Result struct {
	History string `json:"history"`
	// Jobs counts the history's jobs that have a real start. Waited counts those that still waited AskedAfter their submission.
	Jobs   int `json:"jobs"`
	Waited int `json:"waited"`
	// ScoredFrom is the end of the warm-up. The scores are of the forecasts from then on.
	ScoredFrom time.Time `json:"scored_from"`
	All        Score     `json:"all"`
	// ByWait has a score for each range of expected waits.
	ByWait []Score  `json:"by_wait"`
	Notes  []string `json:"notes"`

	answers []outlook.Answer
}

// Run goes through a scenario's history and forecasts each job's start. progress is told the share that is done.
func Run(ctx context.Context, scenario *sim.Scenario, progress func(share float64)) (*Result, error) {
	log, withoutStart, err := logOf(ctx, scenario)
	if err != nil {
		return nil, err
	}
	questions := log.Questions(AskedAfter)
	first, last := scenario.Span()
	r := &Result{
		History: scenario.Name, Jobs: len(log.Jobs), Waited: len(questions), Notes: append([]string{}, scenario.Notes...),
		ScoredFrom: first.Add(min(longestWarmUp, last.Sub(first)/2)).Truncate(time.Second),
	}
	if withoutStart > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d jobs have no real start, or one before their submission, and are left out", withoutStart))
	}
	err = new(outlook.Forecaster).Replay(ctx, log, questions, func(a outlook.Answer) {
		r.answers = append(r.answers, a)
		progress(float64(len(r.answers)) / float64(len(questions)))
	})
	if err != nil {
		return nil, err
	}
	r.score()
	return r, nil
}

// WriteForecasts writes each forecast as a row of CSV, those of the warm-up too.
func (r *Result) WriteForecasts(w io.Writer) error {
	rows := [][]string{{"job", "at", "earliest", "expected", "latest"}}
	for _, a := range r.answers {
		row := []string{a.Job.ID.ID}
		for _, t := range []time.Time{a.At, a.Start.Earliest, a.Start.Expected, a.Start.Latest} {
			row = append(row, t.UTC().Format(time.RFC3339))
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}
