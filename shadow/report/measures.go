package report

import (
	"cmp"
	"math"
	"slices"

	"dayahead/shadow"
)

// measure is a figure and the way to show it. Its value is NaN where there is nothing to measure.
type measure struct {
	name, about string
	value       func(f *shadow.Figures) float64
	format      func(float64) string
	// share says that it runs from 0 to 1, and seconds that it is a time.
	share, seconds bool
}

func (m measure) text(value float64) string {
	if math.IsNaN(value) {
		return "–"
	}
	return m.format(value)
}

func ifAny(n int, value float64) float64 {
	if n == 0 {
		return math.NaN()
	}
	return value
}

func amount(name, about string, value func(f *shadow.Figures) float64) measure {
	return measure{name: name, about: about, value: value, format: whole}
}

var (
	onTime = measure{
		name: "On time", about: "of the jobs with a deadline", format: shadow.Percent, share: true,
		value: func(f *shadow.Figures) float64 { return ifAny(f.Deadlines, f.OnTime) },
	}
	busy = measure{
		name: "Busy", about: "of own GPUs that were up", format: shadow.Percent, share: true,
		value: func(f *shadow.Figures) float64 { return f.Busy },
	}
	longWait = measure{
		name: "Wait, p90", about: "9 jobs in 10 waited no longer", format: shadow.Roughly, seconds: true,
		value: func(f *shadow.Figures) float64 { return ifAny(f.Wait.Jobs, f.Wait.P90Seconds) },
	}
	meanWait = measure{
		name: "Mean wait", about: "time in the queue", format: shadow.Roughly, seconds: true,
		value: func(f *shadow.Figures) float64 { return ifAny(f.Wait.Jobs, f.Wait.MeanSeconds) },
	}
	rent = amount("Rent a day", "paid for cloud GPUs", func(f *shadow.Figures) float64 { return f.RentPerDay })
	cost = amount("Cost", "all terms; less is better", func(f *shadow.Figures) float64 { return f.Cost })

	terms = []measure{
		amount("Missed deadlines", "", func(f *shadow.Figures) float64 { return f.Terms.Deadlines }),
		amount("Rent", "", func(f *shadow.Figures) float64 { return f.Terms.Rent }),
		amount("Work undone", "", func(f *shadow.Figures) float64 { return f.Terms.WorkUndone }),
		amount("Waiting", "", func(f *shadow.Figures) float64 { return f.Terms.Waiting }),
		amount("Data", "", func(f *shadow.Figures) float64 { return f.Terms.Data }),
		amount("Pauses", "", func(f *shadow.Figures) float64 { return f.Terms.Pauses }),
		cost,
	}
	totals = []measure{
		amount("Jobs ended", "", func(f *shadow.Figures) float64 { return float64(f.Done) }),
		amount("Experiments ended", "", func(f *shadow.Figures) float64 { return float64(f.ExperimentsDone) }),
		amount("Jobs late", "", func(f *shadow.Figures) float64 { return float64(f.Missed) }),
		amount("Pauses", "", func(f *shadow.Figures) float64 { return float64(f.Pauses) }),
		amount("Runs lost", "", func(f *shadow.Figures) float64 { return float64(f.Lost) }),
		amount("Data moved, GB", "", func(f *shadow.Figures) float64 { return f.DataMovedGB }),
	}
)

// row is a line of a table, with a cell for each policy.
type row struct {
	Name  string
	Cells []string
}

func rows(l *shadow.Ladder, measures []measure) []row {
	table := make([]row, len(measures))
	for i, m := range measures {
		table[i].Name = m.name
		for k := range l.Policies {
			table[i].Cells = append(table[i].Cells, m.text(m.value(&l.Policies[k].Figures)))
		}
	}
	return table
}

// mostTeams is how many teams the report lists.
const mostTeams = 40

// teams are those with the most jobs. More counts the others.
type teams struct {
	Measures []string
	Rows     []team
	More     int
}

type team struct {
	Name string
	Jobs int
	// Bars has a group for each measure.
	Bars []bars
}

func newTeams(l *shadow.Ladder) teams {
	all := l.Policies[0].Teams
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return all[b].Jobs - all[a].Jobs })
	t := teams{More: max(0, len(order)-mostTeams)}
	order = order[:len(order)-t.More]
	slices.Sort(order)
	for _, i := range order {
		t.Rows = append(t.Rows, team{Name: cmp.Or(all[i].Team, "(no team)"), Jobs: all[i].Jobs})
	}
	measures := []measure{onTime, longWait, cost}
	if l.Policies[0].Deadlines == 0 {
		measures = measures[1:]
	}
	for _, m := range measures {
		t.Measures = append(t.Measures, m.name)
		groups := make([]bars, len(order))
		for row, i := range order {
			groups[row] = newBars(l, m, func(r *shadow.Rung) float64 { return m.value(&r.Teams[i].Figures) })
		}
		scaleBars(m, groups)
		for row := range order {
			t.Rows[row].Bars = append(t.Rows[row].Bars, groups[row])
		}
	}
	return t
}
