package shadow

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
)

// difference is a figure in which two policies are compared.
type difference struct {
	name string
	// value is NaN where there is nothing to measure.
	value func(f *Figures) float64
	// inPoints is set for a share, whose difference is given in points. Any other is given in percent.
	inPoints bool
}

var (
	costDifference = difference{name: "Cost", value: func(f *Figures) float64 { return f.Cost }}
	differences    = []difference{
		{name: "On time, points", inPoints: true, value: func(f *Figures) float64 {
			if f.Deadlines == 0 {
				return math.NaN()
			}
			return f.OnTime
		}},
		{name: "Busy, points", inPoints: true, value: func(f *Figures) float64 { return f.Busy }},
		costDifference,
		{name: "Mean wait", value: func(f *Figures) float64 { return f.Wait.MeanSeconds }},
		{name: "Mean wait by GPUs", value: func(f *Figures) float64 { return f.WaitByGPUsSeconds }},
		{name: "Longest wait", value: func(f *Figures) float64 { return f.LongestWaitSeconds }},
	}
)

// between returns how far f lies above base, in points or percent. It returns false if they cannot be compared.
func (d difference) between(f, base *Figures) (float64, bool) {
	change := 100 * (d.value(f) - d.value(base))
	if !d.inPoints {
		change /= d.value(base)
	}
	return change, !math.IsNaN(change) && !math.IsInf(change, 0)
}

func (d difference) format(change float64) string {
	text, zero := fmt.Sprintf("%+.0f%%", change), "0%"
	if d.inPoints {
		text, zero = fmt.Sprintf("%+.1f", change), "0.0"
	}
	if text[1:] == zero {
		return zero // It has no sign.
	}
	return text
}

// spread returns the least and the largest difference in any one stretch, such as "-52% to -31%". It is empty unless
// there are at least two.
func (d difference) spread(r, base *Rung) string {
	var changes []float64
	for i := range r.stretches() {
		if change, ok := d.between(&r.stretches()[i].Figures, &base.stretches()[i].Figures); ok {
			changes = append(changes, change)
		}
	}
	if len(changes) < 2 {
		return ""
	}
	return d.format(slices.Min(changes)) + " to " + d.format(slices.Max(changes))
}

// stretches returns the figures by week, or by day if the replay is too short for that.
func (r *Rung) stretches() []DayFigures {
	if len(r.Weeks) > 1 {
		return r.Weeks
	}
	return r.Days
}

// Stretch names the time over which the spread of a difference is taken: "week" or "day".
func (l *Ladder) Stretch() string {
	if len(l.Policies[0].Weeks) > 1 {
		return "week"
	}
	return "day"
}

// CostSpread says by how much the policy's cost differed from that of base in single stretches, such as "-9% to +2%".
// It is empty if there is only one stretch.
func (r *Rung) CostSpread(base *Rung) string { return costDifference.spread(r, base) }

// DifferenceTable returns the rows of a table that compares each other policy with the scheduler alone: a heading,
// the differences with their spreads, and the counts of jobs that lost or gained. It is nil if there is nothing to compare.
func (l *Ladder) DifferenceTable() [][]string {
	if len(l.Policies) < 2 || l.Policies[0].Name != PolicyScheduler {
		return nil
	}
	base, others := &l.Policies[0], l.Policies[1:]
	var rows [][]string
	addRow := func(name string, cell func(r *Rung) string) {
		row := []string{name}
		for i := range others {
			row = append(row, cell(&others[i]))
		}
		if slices.ContainsFunc(row[1:], func(text string) bool { return text != "" }) {
			rows = append(rows, row)
		}
	}
	addRow("Against scheduler", func(r *Rung) string { return r.Name })
	for _, d := range differences {
		addRow(d.name, func(r *Rung) string {
			if change, ok := d.between(&r.Figures, &base.Figures); ok {
				return d.format(change)
			}
			return ""
		})
		addRow("  by "+l.Stretch(), func(r *Rung) string { return d.spread(r, base) })
	}
	addRow("Jobs over an hour sooner", func(r *Rung) string { return humanize.Comma(int64(r.Delays.Sooner)) })
	addRow("Jobs over an hour later", func(r *Rung) string { return humanize.Comma(int64(r.Delays.Jobs)) })
	return rows
}

// DelayTable returns the rows of a table of the users who lost most under the last policy, with a heading. It is nil if
// no job did.
func (l *Ladder) DelayTable() [][]string {
	last := &l.Policies[len(l.Policies)-1]
	if last.Delays == nil || last.Delays.Jobs == 0 {
		return nil
	}
	rows := [][]string{{"Delayed most by " + last.Name, "jobs", "over an hour later", "over an hour sooner", "longest delay"}}
	for _, o := range last.Delays.Owners[:min(maxNamedOwners, len(last.Delays.Owners))] {
		name := o.Owner
		if name == "" {
			name = "(no user or team)"
		}
		rows = append(rows, []string{
			name, humanize.Comma(int64(o.Jobs)), humanize.Comma(int64(o.Later)), humanize.Comma(int64(o.Sooner)), Roughly(o.LongestDelaySeconds),
		})
	}
	return rows
}
