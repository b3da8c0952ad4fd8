package report

import (
	"cmp"
	"slices"

	"dayahead/shadow"
)

// teamTable has a row for each of the maxTeams teams with the most jobs, and a column for each of Measures. More
// counts the teams that are left out.
type teamTable struct {
	Measures []string
	Rows     []teamRow
	More     int
}

type teamRow struct {
	Name string
	Jobs int
	// Bars has a group for each measure.
	Bars []barGroup
}

func newTeamTable(l *shadow.Ladder) teamTable {
	all := l.Policies[0].Teams
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return all[b].Jobs - all[a].Jobs })
	t := teamTable{More: max(0, len(order)-maxTeams)}
	order = order[:len(order)-t.More]
	// The teams that remain go back to their first order, which is by name.
	slices.Sort(order)
	for _, i := range order {
		t.Rows = append(t.Rows, teamRow{Name: cmp.Or(all[i].Team, "(no team)"), Jobs: all[i].Jobs})
	}
	measures := []measure{onTime, p90Wait, cost}
	if l.Policies[0].Deadlines == 0 {
		// Without deadlines, onTime has nothing to show.
		measures = measures[1:]
	}
	for _, m := range measures {
		t.Measures = append(t.Measures, m.name)
		groups := make([]barGroup, len(order))
		for row, i := range order {
			groups[row] = newBarGroup(l, m, func(r *shadow.Rung) float64 { return m.value(&r.Teams[i].Figures) })
		}
		scaleBars(m, groups)
		for row := range order {
			t.Rows[row].Bars = append(t.Rows[row].Bars, groups[row])
		}
	}
	return t
}
