package report

import (
	"math"

	"dayahead/shadow"
)

// barGroup is a bar chart of one measure, with a bar for each policy. All bars start at zero.
type barGroup struct {
	// Name is the title, and About the line that explains it.
	Name, About string
	Bars        []bar
}

type bar struct {
	// Text is the bar's value, formatted for people.
	Policy, Text string
	// Width is in percent of the chart's width. scaleBars sets it from value.
	Width float64
	value float64
}

func newBarGroup(l *shadow.Ladder, m measure, value func(r *shadow.Rung) float64) barGroup {
	group := barGroup{Name: m.name, About: m.about}
	for i := range l.Policies {
		v := value(&l.Policies[i])
		b := bar{Policy: l.Policies[i].Name, Text: m.text(v)}
		if !math.IsNaN(v) {
			b.value = v
		}
		group.Bars = append(group.Bars, b)
	}
	return group
}

// scaleBars sets the widths of some groups' bars on one scale, on which the largest value, or a share of 1, fills the
// chart.
func scaleBars(m measure, groups []barGroup) {
	// It begins above zero, so that bars that are all zero cause no division by zero.
	most := math.SmallestNonzeroFloat64
	if m.share {
		most = 1
	}
	for _, g := range groups {
		for _, b := range g.Bars {
			most = max(most, b.value)
		}
	}
	for _, g := range groups {
		for i := range g.Bars {
			g.Bars[i].Width = roundToTenths(100 * g.Bars[i].value / most)
		}
	}
}

// headline returns the chart of a measure over the whole replay.
func headline(l *shadow.Ladder, m measure) barGroup {
	group := newBarGroup(l, m, func(r *shadow.Rung) float64 { return m.value(&r.Figures) })
	scaleBars(m, []barGroup{group})
	return group
}

// waitBars returns a chart of the p95 wait for each size of job, each on a scale of its own.
func waitBars(l *shadow.Ladder) []barGroup {
	var groups []barGroup
	for size := range l.Policies[0].WaitsBySize {
		// The measure p90Wait lends its format, which is that of any wait. The values are the p95.
		group := newBarGroup(l, p90Wait, func(r *shadow.Rung) float64 { return r.WaitsBySize[size].P95Seconds })
		scaleBars(p90Wait, []barGroup{group})
		groups = append(groups, group)
	}
	return groups
}
