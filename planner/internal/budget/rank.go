package budget

import (
	"cmp"
	"slices"

	"dayahead/model"
)

// Claim is what one job, running or waiting, asks of its team's budget for the next turn.
type Claim struct {
	Team *Team
	GPUs float64
	// Hours is how long the job would run before it ends or can be made to stop.
	Hours   float64
	Running bool
	// Unpausable is set for a job that cannot be paused. Such jobs may use carried-over hours only up to their team's
	// share of the GPUs, since the other teams could not get those GPUs back.
	Unpausable bool
	// Charge says whether the job is charged or free. The caller sets one that may no longer change, and Rank sets the others.
	Charge model.Charge

	// Ahead is set by Rank to the job's place in line: the GPUs of all jobs before it that have the same Charge.
	Ahead float64
	// Underserved is set by Rank on a charged job if its team is well within its budget. The team's charged hours
	// count for that, with those that its jobs ahead of this one claim.
	Underserved bool
}

func (c *Claim) gpuHours() float64 { return c.GPUs * c.Hours }

// runningDiscount returns the GPU-hours that are taken off its team's use when a running job is put in line.
// So a running job makes way only when its team is clearly ahead of another.
func (c *Claim) runningDiscount() float64 {
	if c.Running {
		return c.gpuHours() * runningDiscountShare
	}
	return 0
}

// Rank decides which jobs are charged and which are free, and gives each its place in line. Each team's claims must be in
// the order in which they get its budget. Rank returns the budgets that it went by, as [Books.Budgets] would.
//
// Charged jobs of all teams stand in one line, by the part of its budget that the team will have used before the job.
// For example, team A has used 30% and team B 35%, and each job takes 10%. The line is A, B, A, B.
// Free jobs stand in a second line, which [freeLine] orders.
func (b *Books) Rank(t *Tree, claims []*Claim, terms Terms) (budgets map[*Team]float64) {
	inWindow := b.Uses(t)
	longTerm := b.longTermUses(t)
	budgets = b.budgets(t, terms, inWindow, longTerm)
	byTeam := map[*Team][]*Claim{}
	for _, c := range claims {
		byTeam[c.Team] = append(byTeam[c.Team], c)
	}

	type chargedJob struct {
		*Claim
		budgetUsed float64 // from 0 to about 1
	}
	var charged []chargedJob
	free := newFreeLine()
	for _, team := range t.All {
		free.addTeam(team, longTerm[team].total())
		budget := budgets[team]
		// This sets the Charge of each of the team's claims.
		b.balanceOf(team, budget, inWindow[team], terms).charge(byTeam[team])
		spent := inWindow[team].Charged
		for _, c := range byTeam[team] {
			if c.Charge == model.Free {
				free.add(c)
				continue
			}
			c.Underserved = c.GPUs > 0 && spent < underservedBelow*budget
			const notZero = 1e-9
			charged = append(charged, chargedJob{c, (spent - c.runningDiscount()) / max(budget, notZero)})
			spent += c.gpuHours()
			free.countAsUsed(c)
		}
	}

	slices.SortStableFunc(charged, func(a, b chargedJob) int { return cmp.Compare(a.budgetUsed, b.budgetUsed) })
	ahead := 0.0
	for _, c := range charged {
		c.Ahead = ahead
		ahead += c.GPUs
	}
	ahead = 0
	for c := free.pop(&t.root); c != nil; c = free.pop(&t.root) {
		c.Ahead = ahead
		ahead += c.GPUs
	}
	return budgets
}
