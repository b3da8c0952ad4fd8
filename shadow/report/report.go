// Package report writes a replay's ladder as one HTML file, which needs no network and runs no script.
package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"dayahead/shadow"
)

//go:embed report.html style.css
var files embed.FS

var layout = template.Must(template.New("report.html").Funcs(template.FuncMap{
	"percent": percent, "whole": whole, "wait": shadow.Roughly,
	"number": func(n int) string { return humanize.Comma(int64(n)) },
	"date":   func(t time.Time) string { return t.UTC().Format("2 Jan 2006 15:04") },
}).ParseFS(files, "report.html", "style.css"))

// page is all that the template shows.
type page struct {
	*shadow.Ladder
	// First has the counts of jobs, which are the same for all policies.
	First     *shadow.Rung
	Days      string
	Verdict   string
	Headlines []bars
	Totals    []row
	Terms     []row
	ByDay     []lineChart
	Waits     []bars
	Teams     teams
}

// Write writes the report of a ladder with at least one policy.
func Write(w io.Writer, l *shadow.Ladder) error {
	p := page{
		Ladder: l, First: &l.Policies[0], Days: fmt.Sprintf("%.1f", l.Until.Sub(l.From).Hours()/24),
		Verdict: verdict(l), Totals: rows(l, totals), Terms: rows(l, terms), Waits: waitBars(l), Teams: newTeams(l),
	}
	for _, m := range []measure{onTime, busy, rent, cost} {
		p.Headlines = append(p.Headlines, headline(l, m))
	}
	for _, m := range []measure{onTime, busy, rent, longWait} {
		if chart, ok := byDay(l, m); ok {
			p.ByDay = append(p.ByDay, chart)
		}
	}
	return layout.Execute(w, p)
}

// verdict holds the highest policy's cost against each of the others'.
func verdict(l *shadow.Ladder) string {
	var texts []string
	top := &l.Policies[len(l.Policies)-1]
	for i := range len(l.Policies) - 1 {
		switch other := &l.Policies[i]; {
		case math.Abs(top.Cost-other.Cost) <= other.Cost/2000:
			texts = append(texts, "the same as "+other.Name)
		case other.Cost == 0:
			texts = append(texts, "more than "+other.Name)
		case top.Cost < other.Cost:
			texts = append(texts, percent(1-top.Cost/other.Cost)+" less than "+other.Name)
		default:
			texts = append(texts, percent(top.Cost/other.Cost-1)+" more than "+other.Name)
		}
	}
	if texts == nil {
		return ""
	}
	return fmt.Sprintf("In this replay, %s costs %s.", top.Name, strings.Join(texts, ", and "))
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func whole(amount float64) string { return humanize.Commaf(math.Round(amount)) }
