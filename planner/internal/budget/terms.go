package budget

import "time"

// Terms are what the teams share, and how.
type Terms struct {
	GPUs float64
	// Turn is how far ahead budget is set aside for a job.
	Turn time.Duration
	// CarryOver is the most that a budget grows by, as a multiple of itself.
	CarryOver float64
}

// Budgets returns each team's GPU-hours for the present window: its share of the fleet's. A team that has had less than its
// share of all the hours that are remembered gets as many more as it needs to catch up.
func (b *Books) Budgets(t *Tree, terms Terms) map[*Team]float64 {
	return b.budgets(t, terms, b.Uses(t), b.remembered(t))
}

func (b *Books) remembered(t *Tree) map[*Team]Use { return b.usesSince(t, b.At-memory*b.window) }

func (b *Books) budgets(t *Tree, terms Terms, uses, remembered map[*Team]Use) map[*Team]float64 {
	all := 0.0
	for _, team := range t.root.Teams {
		all += remembered[team].hours()
	}
	budgets := make(map[*Team]float64, len(t.All))
	for _, team := range t.All {
		own := b.ownBudget(team, terms)
		if budgets[team] += own; team.Teams != nil {
			continue
		}
		lacks := team.Share*all - remembered[team].hours()
		carried := min(terms.CarryOver*own, max(0, uses[team].Charged+lacks-own))
		for ; team != nil; team = team.Parent {
			budgets[team] += carried
		}
	}
	return budgets
}

func (b *Books) ownBudget(team *Team, terms Terms) float64 {
	return team.Share * terms.GPUs * float64(b.window) / 3600
}
