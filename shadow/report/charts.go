package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"dayahead/shadow"
)

// bars has a bar for each policy. All start at zero.
type bars struct {
	Name, About string
	Bars        []bar
}

type bar struct {
	Policy, Text string
	// Width is in percent.
	Width float64
	value float64
}

func newBars(l *shadow.Ladder, m measure, value func(r *shadow.Rung) float64) bars {
	group := bars{Name: m.name, About: m.about}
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

// scaleBars puts some groups on one scale.
func scaleBars(m measure, groups []bars) {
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
			g.Bars[i].Width = tenths(100 * g.Bars[i].value / most)
		}
	}
}

func headline(l *shadow.Ladder, m measure) bars {
	group := newBars(l, m, func(r *shadow.Rung) float64 { return m.value(&r.Figures) })
	scaleBars(m, []bars{group})
	return group
}

// waitBars has the p95 wait for each size of job, each on a scale of its own.
func waitBars(l *shadow.Ladder) []bars {
	var groups []bars
	for size := range l.Policies[0].WaitsBySize {
		group := newBars(l, longWait, func(r *shadow.Rung) float64 { return r.WaitsBySize[size].P95Seconds })
		scaleBars(longWait, []bars{group})
		groups = append(groups, group)
	}
	return groups
}

// The plot's edges in a line chart, whose viewBox is 520 by 200.
const plotLeft, plotRight, plotTop, plotBottom = 72.0, 496.0, 12.0, 172.0

// mostMarks is how many days a line may have and still get a mark on each.
const mostMarks = 45

// lineChart has a line for each policy, over the days.
type lineChart struct {
	Name, About string
	Across, Up  []tick
	Lines       []line
}

type tick struct {
	At   float64
	Text string
}

type line struct {
	Policy, Path string
	Marks        []mark
	// Spread gives the least and the most of its days.
	Spread string
}

type mark struct {
	X, Y float64
	Text string
}

// byDay returns false if there is only one day, or the measure is zero or absent on all.
func byDay(l *shadow.Ladder, m measure) (lineChart, bool) {
	days, values := l.Policies[0].Days, make([][]float64, len(l.Policies))
	for i := range l.Policies {
		for d := range days {
			values[i] = append(values[i], m.value(&l.Policies[i].Days[d].Figures))
		}
	}
	known := slices.DeleteFunc(slices.Concat(values...), math.IsNaN)
	if len(days) < 2 || len(known) == 0 || slices.Max(known) == 0 {
		return lineChart{}, false
	}
	low, step, steps := axis(m, slices.Min(known), slices.Max(known))
	x := func(d int) float64 { return tenths(plotLeft + (plotRight-plotLeft)*float64(d)/float64(len(days)-1)) }
	y := func(v float64) float64 {
		return tenths(plotBottom - (plotBottom-plotTop)*(v-low)/(step*float64(steps)))
	}
	date := func(d int) string { return days[d].From.UTC().Format("2 Jan") }

	chart := lineChart{Name: m.name, About: m.about}
	for i := range steps + 1 {
		v := low + step*float64(i)
		label := strings.Replace(m.format(v), ".0", "", 1)
		if v == 0 {
			label = "0"
		}
		chart.Up = append(chart.Up, tick{y(v), label})
	}
	for d := 0; d < len(days); d += (len(days) + 6) / 7 {
		chart.Across = append(chart.Across, tick{x(d), date(d)})
	}
	for i, series := range values {
		ln, pen := line{Policy: l.Policies[i].Name}, "M"
		var path strings.Builder
		for d, v := range series {
			if math.IsNaN(v) {
				pen = "M"
				continue
			}
			fmt.Fprintf(&path, "%s%g %g", pen, x(d), y(v))
			if pen = "L"; len(days) <= mostMarks {
				ln.Marks = append(ln.Marks, mark{x(d), y(v), fmt.Sprintf("%s, %s: %s", ln.Policy, date(d), m.format(v))})
			}
		}
		series = slices.DeleteFunc(series, math.IsNaN)
		least, most := m.format(slices.Min(series)), m.format(slices.Max(series))
		ln.Path, ln.Spread = path.String(), strings.Join(slices.Compact([]string{least, most}), " to ")
		chart.Lines = append(chart.Lines, ln)
	}
	return chart, true
}

// axis returns round steps that cover some values. Only that of a share may begin above zero.
func axis(m measure, least, most float64) (low, step float64, steps int) {
	unit := 1.0
	switch {
	case m.share:
		unit = 0.01
	case m.seconds && most > 4*3600:
		unit = 3600
	case m.seconds && most > 4*60:
		unit = 60
	}
	if m.share {
		least = max(0, min(least, most-4*unit))
	} else {
		least = 0
	}
	for i := 0; step == 0 || (most-least)/step > 5; i++ {
		step = unit * []float64{1, 2, 5}[i%3] * math.Pow10(i/3)
	}
	low = step * math.Floor(least/step+1e-9)
	return low, step, max(1, int(math.Ceil((most-low)/step-1e-9)))
}

func tenths(v float64) float64 { return math.Round(10*v) / 10 }
