package budget

import "time"

// Terms are what the teams share, and how.
type Terms struct {
	// GPUs is the size of the fleet, without rented pools.
	GPUs float64
	// Turn is for how long ahead budget is reserved for a job.
	Turn time.Duration
	// CarryOver is the most that unused hours add to a budget, as a multiple of the budget without them.
	CarryOver float64
}

// Budgets returns each team's GPU-hours for the present window. A department's is the sum of its teams'.
//
// A team's base budget is its share of the fleet's hours. A team that has had less than its share of all the hours in the
// books has its budget raised until it can catch up, by at most CarryOver times the base.
//
// For example, a quarter of 100 GPUs is 4,200 hours a week. If the other teams have used the whole fleet for two weeks and
// this one none of it, it lacks 8,400 hours. With a CarryOver of 1 or more, that is its budget.
// With a CarryOver of 0.5, its budget is 1.5 × 4,200 = 6,300.
func (b *Books) Budgets(t *Tree, terms Terms) map[*Team]float64 {
	return b.budgets(t, terms, b.Uses(t), b.longTermUses(t))
}

// budgets is Budgets for a caller that already has the teams' use in the window, and in all the windows that are kept.
func (b *Books) budgets(t *Tree, terms Terms, inWindow, longTerm map[*Team]Use) map[*Team]float64 {
	allHours := 0.0
	for _, team := range t.root.Teams {
		allHours += longTerm[team].total()
	}
	budgets := make(map[*Team]float64, len(t.All))
	for _, team := range t.All {
		base := b.baseBudget(team, terms)
		budgets[team] += base
		if team.isDepartment() {
			continue
		}
		lacks := team.Share*allHours - longTerm[team].total()
		// To catch up, the team needs what it has been charged in this window plus what it lacks. The part above base is carried.
		carried := min(terms.CarryOver*base, max(0, inWindow[team].Charged+lacks-base))
		for ; team != nil; team = team.Parent {
			budgets[team] += carried
		}
	}
	return budgets
}

// baseBudget returns a team's share of the fleet's GPU-hours in one window, with nothing carried over.
func (b *Books) baseBudget(team *Team, terms Terms) float64 {
	// b.window is in seconds.
	return team.Share * terms.GPUs * float64(b.window) / secondsPerHour
}

// Use is the GPU-hours that a team has had. A department's are those of its teams.
type Use struct{ Charged, Free float64 }

func (u Use) total() float64 { return u.Charged + u.Free }

// Uses returns each team's use in the window that ends at b.At, the time of the last read.
func (b *Books) Uses(t *Tree) map[*Team]Use { return b.usesSince(t, b.At-b.window) }

// longTermUses returns each team's use in all the windows that are kept.
func (b *Books) longTermUses(t *Tree) map[*Team]Use { return b.usesSince(t, b.At-windowsKept*b.window) }

func (b *Books) usesSince(t *Tree, since int64) map[*Team]Use {
	uses := make(map[*Team]Use, len(t.All))
	for _, team := range t.All {
		if team.isDepartment() {
			continue
		}
		charged := b.Charged.Since(team.Account, since)
		free := b.Free.Since(team.Account, since)
		for ; team != nil; team = team.Parent {
			uses[team] = Use{Charged: uses[team].Charged + charged, Free: uses[team].Free + free}
		}
	}
	return uses
}
