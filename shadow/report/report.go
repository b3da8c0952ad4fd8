// Package report writes the result of a replay as one HTML file, which needs no network and runs no script.
// Start at [Write], which fills in the template report.html.
package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"dayahead/internal/reportstyle"
	"dayahead/shadow"
)

//go:embed report.html
var files embed.FS

var layout = template.Must(template.Must(template.New("report.html").Funcs(template.FuncMap{
	"percent": shadow.Percent, "whole": wholeNumber, "wait": shadow.Roughly,
	"number": func(n int) string { return humanize.Comma(int64(n)) },
	"count": func(n int, noun string) string {
		return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, noun+"s")
	},
	"date": func(t time.Time) string { return t.UTC().Format("2 Jan 2006 15:04") },
}).ParseFS(files, "report.html")).ParseFS(reportstyle.Files, "style.css"))

// page is all that the template shows.
type page struct {
	*shadow.Ladder
	// First is the first policy's result. The template takes the counts of jobs from it, which are the same for all
	// policies.
	First *shadow.Rung
	// Days is the length of the replay, such as "4.5". Verdict is the sentence that sums up the result.
	Days    string
	Verdict string
	// Headlines are the charts of the main figures.
	Headlines []barGroup
	// Totals, Fairness and Terms are the tables of counts, of figures on budgets, and of costs.
	Totals   []row
	Fairness []row
	Terms    []row
	// ByDay has a chart for each figure over the days, and Waits one for each size of job.
	ByDay []lineChart
	Waits []barGroup
	Teams teamTable
}

// Write writes the report of a replay, which must have at least one policy.
func Write(w io.Writer, l *shadow.Ladder) error {
	p := page{
		Ladder: l, First: &l.Policies[0], Days: fmt.Sprintf("%.1f", l.Until.Sub(l.From).Hours()/24),
		Verdict: verdict(l), Totals: rows(l, totals), Terms: rows(l, terms), Waits: waitBars(l), Teams: newTeamTable(l),
	}
	for _, cells := range l.FairnessTable() {
		p.Fairness = append(p.Fairness, row{Name: cells[0], Cells: cells[1:]})
	}
	if last := l.Policies[len(l.Policies)-1]; last.Fairness != nil {
		p.Verdict = fmt.Sprintf("%s delivers %s of the owed hours, at %s occupancy.",
			last.Name, shadow.Percent(last.OwedDelivered), shadow.Percent(last.Occupancy))
	}
	// Without deadlines, or without rent, a figure on waits takes the place of the headline that would be empty.
	headlines := []measure{onTime, busy, rent, cost}
	if p.First.Deadlines == 0 {
		headlines[0] = meanWait
	}
	if !slices.ContainsFunc(l.Policies, func(r shadow.Rung) bool { return r.RentPerDay > 0 }) {
		headlines[2] = p90Wait
	}
	for _, m := range headlines {
		p.Headlines = append(p.Headlines, headline(l, m))
	}
	for _, m := range []measure{onTime, busy, rent, p90Wait} {
		if chart, ok := chartByDay(l, m); ok {
			p.ByDay = append(p.ByDay, chart)
		}
	}
	return layout.Execute(w, p)
}

// verdict returns a sentence that compares the last policy's cost with each other policy's. It is empty if there is
// only one.
func verdict(l *shadow.Ladder) string {
	var texts []string
	last := &l.Policies[len(l.Policies)-1]
	for i := range len(l.Policies) - 1 {
		other := &l.Policies[i]
		text := costAgainst(last, other) + " " + other.Name
		if spread := last.CostSpread(other); spread != "" {
			text += fmt.Sprintf(" (by %s, %s)", l.Stretch(), spread)
		}
		texts = append(texts, text)
	}
	if texts == nil {
		return ""
	}
	return fmt.Sprintf("In this replay, %s costs %s.", last.Name, strings.Join(texts, ", and "))
}

// costAgainst compares two policies' costs, in words such as "4.5% less than".
func costAgainst(r, other *shadow.Rung) string {
	switch {
	case math.Abs(r.Cost-other.Cost) <= other.Cost/sameCostDivisor:
		return "the same as"
	case other.Cost == 0:
		return "more than"
	case r.Cost < other.Cost:
		return shadow.Percent(1-r.Cost/other.Cost) + " less than"
	}
	return shadow.Percent(r.Cost/other.Cost-1) + " more than"
}

func wholeNumber(amount float64) string { return humanize.Commaf(math.Round(amount)) }
