package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"dayahead/shadow"
)

// The plot's edges in a line chart, whose viewBox is 520 by 200.
const plotLeft, plotRight, plotTop, plotBottom = 72.0, 496.0, 12.0, 172.0

// lineChart has a line for each policy, over the days.
type lineChart struct {
	Name, About string
	// Across and Up are the ticks of the horizontal and the vertical axis.
	Across, Up []tick
	Lines      []line
}

// tick is a label at a coordinate of the viewBox.
type tick struct {
	At   float64
	Text string
}

// line is one policy's line. Path is SVG path data, with a gap for each day that has no value.
type line struct {
	Policy, Path string
	Marks        []mark
	// Spread gives the lowest and the highest value as text, such as "81.0% to 93.5%".
	Spread string
}

// mark is one day's point on a line, with the text that shows on hovering.
type mark struct {
	X, Y float64
	Text string
}

// chartByDay returns a measure's line chart. It returns false if there is only one day, or the measure is zero or
// absent on all days.
func chartByDay(l *shadow.Ladder, m measure) (lineChart, bool) {
	days := l.Policies[0].Days
	values := make([][]float64, len(l.Policies))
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
	x := func(d int) float64 {
		return roundToTenths(plotLeft + (plotRight-plotLeft)*float64(d)/float64(len(days)-1))
	}
	y := func(v float64) float64 {
		return roundToTenths(plotBottom - (plotBottom-plotTop)*(v-low)/(step*float64(steps)))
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
	for d := 0; d < len(days); d += (len(days) + maxDateLabels - 1) / maxDateLabels {
		chart.Across = append(chart.Across, tick{x(d), date(d)})
	}
	for i, series := range values {
		ln := line{Policy: l.Policies[i].Name}
		command := "M" // In an SVG path, M moves to a point and L draws a line to it.
		var path strings.Builder
		for d, v := range series {
			if math.IsNaN(v) {
				command = "M"
				continue
			}
			fmt.Fprintf(&path, "%s%g %g", command, x(d), y(v))
			command = "L"
			if len(days) <= maxMarkedDays {
				ln.Marks = append(ln.Marks, mark{x(d), y(v), fmt.Sprintf("%s, %s: %s", ln.Policy, date(d), m.format(v))})
			}
		}
		series = slices.DeleteFunc(series, math.IsNaN)
		least, most := m.format(slices.Min(series)), m.format(slices.Max(series))
		ln.Path = path.String()
		ln.Spread = strings.Join(slices.Compact([]string{least, most}), " to ")
		chart.Lines = append(chart.Lines, ln)
	}
	return chart, true
}

// axis returns a vertical axis that covers the values from least to most. It begins at low, and has a number of round
// steps of 1, 2 or 5 times a power of ten. Only the axis of a share may begin above zero. For example, costs up to 730
// get 4 steps of 200, since steps of 100 would be more than maxAxisSteps, which is 5.
func axis(m measure, least, most float64) (low, step float64, steps int) {
	// unit is the smallest step: a point of a share, or an hour or a minute of a time that has more than four of them.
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
		// The axis spans at least four points, unless that would take it below zero.
		least = max(0, min(least, most-4*unit))
	} else {
		least = 0
	}
	for i := 0; step == 0 || (most-least)/step > maxAxisSteps; i++ {
		step = unit * []float64{1, 2, 5}[i%3] * math.Pow10(i/3)
	}
	// The 1e-9 keeps a rounding error from adding a step.
	low = step * math.Floor(least/step+1e-9)
	return low, step, max(1, int(math.Ceil((most-low)/step-1e-9)))
}

func roundToTenths(v float64) float64 { return math.Round(10*v) / 10 }
