package backtest

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"dayahead/internal/reportstyle"
)

// Legend explains the columns of [Result.Table].
const Legend = `"Off by" is the median distance from the real start. "Error" is the mean distance in doublings
of the wait, with 10 minutes added to each: 1 is a factor of two. "By limits" is the estimate
if every job runs to its time limit, as squeue --start makes it.`

// Extent says which jobs the scores are of.
func (r *Result) Extent() string {
	return fmt.Sprintf("%s of %s jobs waited for over 5 minutes. Those before %s only taught the forecast, which leaves %s.",
		number(r.Waited), number(r.Jobs), r.ScoredFrom.UTC().Format("2006-01-02 15:04 MST"), number(r.All.Forecasts))
}

// Verdict sums up the result.
func (r *Result) Verdict() string {
	if r.All.Forecasts == 0 {
		return "So there is nothing to score; give a longer history, or one of a busier time."
	}
	return fmt.Sprintf("%.0f%% started within the range given, where 80%% should. Dayahead was off by %s at the median, and the estimate by limits by %s.",
		100*r.All.Held, r.All.Off, r.All.OffByLimits)
}

// Table returns the scores as rows of text, after a row of headings.
func (r *Result) Table() [][]string {
	rows := [][]string{{"Expected wait", "Jobs", "In range", "Off by", "By limits", "Error", "By limits"}}
	all := r.All
	all.Name = "all"
	for _, s := range append(slices.Clip(r.ByWait), all) {
		rows = append(rows, []string{
			s.Name, number(s.Forecasts), fmt.Sprintf("%.0f%%", 100*s.Held), s.Off.String(), s.OffByLimits.String(),
			fmt.Sprintf("%.2f", s.Error), fmt.Sprintf("%.2f", s.ErrorByLimits),
		})
	}
	return rows
}

func number(n int) string { return humanize.Comma(int64(n)) }

//go:embed report.html
var files embed.FS

var layout = template.Must(template.Must(template.ParseFS(files, "report.html")).ParseFS(reportstyle.Files, "style.css"))

// The charts plot the real wait against the expected one. Both axes go in logarithms up to longestPlotted, over chartSize units.
const (
	chartSize      = 300
	longestPlotted = 7 * 24 * time.Hour
	mostPoints     = 1500
)

type chart struct {
	Name, Class string
	Points      []point
}

type point struct{ X, Y int }

type tick struct {
	Label string
	point
}

// WriteHTML writes the report as one file, which needs no network and runs no script.
func (r *Result) WriteHTML(w io.Writer) error {
	place := func(wait time.Duration) int {
		logOf := func(d time.Duration) float64 { return math.Log1p(d.Seconds() / Floor.Seconds()) }
		return int(chartSize * logOf(min(max(0, wait), longestPlotted)) / logOf(longestPlotted))
	}
	plot := func(expected, happened time.Duration) point {
		return point{place(expected), chartSize - place(happened)}
	}
	charts := []chart{{Name: "Dayahead", Class: "dayahead"}, {Name: "By time limits", Class: "scheduler"}}
	scored := r.scored()
	for i := 0; i < len(scored); i += 1 + len(scored)/mostPoints {
		a := scored[i]
		charts[0].Points = append(charts[0].Points, plot(a.Start.Expected.Sub(a.At), a.Job.Started.Sub(a.At)))
		charts[1].Points = append(charts[1].Points, plot(a.ByLimits.Sub(a.At), a.Job.Started.Sub(a.At)))
	}
	ticks := []tick{
		{"10 min", plot(Floor, Floor)}, {"1 h", plot(time.Hour, time.Hour)}, {"6 h", plot(6*time.Hour, 6*time.Hour)},
		{"1 day", plot(24*time.Hour, 24*time.Hour)}, {"7 days", plot(longestPlotted, longestPlotted)},
	}
	return layout.Execute(w, map[string]any{"Result": r, "Table": r.Table(), "Legend": Legend, "Charts": charts, "Ticks": ticks})
}
