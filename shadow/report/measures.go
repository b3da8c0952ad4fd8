package report

import (
	"math"

	"dayahead/shadow"
)

// measure is one of a replay's figures, with the way to show it. Its value is NaN where there is nothing to measure.
type measure struct {
	// name is the title, and about the line that explains it.
	name, about string
	value       func(f *shadow.Figures) float64
	format      func(float64) string
	// share is set for a value from 0 to 1, and seconds for a time.
	share, seconds bool
}

func (m measure) text(value float64) string {
	if math.IsNaN(value) {
		return "–"
	}
	return m.format(value)
}

// nanIfNone returns a value that was worked out over n jobs, or NaN if there were none.
func nanIfNone(n int, value float64) float64 {
	if n == 0 {
		return math.NaN()
	}
	return value
}

// amount returns a measure that is shown as a whole number.
func amount(name, about string, value func(f *shadow.Figures) float64) measure {
	return measure{name: name, about: about, value: value, format: wholeNumber}
}

var (
	onTime = measure{
		name: "On time", about: "of the jobs with a deadline", format: shadow.Percent, share: true,
		value: func(f *shadow.Figures) float64 { return nanIfNone(f.Deadlines, f.OnTime) },
	}
	busy = measure{
		name: "Busy", about: "of own GPUs that were up", format: shadow.Percent, share: true,
		value: func(f *shadow.Figures) float64 { return f.Busy },
	}
	p90Wait = measure{
		name: "Wait, p90", about: "9 jobs in 10 waited no longer", format: shadow.Roughly, seconds: true,
		value: func(f *shadow.Figures) float64 { return nanIfNone(f.Wait.Jobs, f.Wait.P90Seconds) },
	}
	meanWait = measure{
		name: "Mean wait", about: "time in the queue", format: shadow.Roughly, seconds: true,
		value: func(f *shadow.Figures) float64 { return nanIfNone(f.Wait.Jobs, f.Wait.MeanSeconds) },
	}
	rent = amount("Rent a day", "paid for cloud GPUs", func(f *shadow.Figures) float64 { return f.RentPerDay })
	cost = amount("Cost", "all terms; less is better", func(f *shadow.Figures) float64 { return f.Cost })

	// terms are the rows of the table of costs, and totals those of the table of counts.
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
