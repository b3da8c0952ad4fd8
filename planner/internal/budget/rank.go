package budget

import (
	"cmp"
	"slices"
	"time"

	"dayahead/model"
)

// Claim is a job's call on its team's budget for the next turn.
type Claim struct {
	Team *Team
	GPUs float64
	// Hours is how much of the turn it would run for.
	Hours float64
	// Charge is set beforehand where it may no longer change, and otherwise by Rank.
	Charge model.Charge
	// Ahead is set by Rank: the GPUs of the claims with the same charge that come first.
	Ahead float64
}

func (c *Claim) amount() float64 { return c.GPUs * c.Hours }

// Budget returns a team's GPU-hours for one window, on a fleet of some size.
func (b *Books) Budget(team *Team, gpus float64) float64 {
	return team.Share * gpus * float64(b.window) / 3600
}

// Rank charges the claims, which are in each team's own order, and puts those of all teams in one line.
func (b *Books) Rank(t *Tree, claims []*Claim, gpus float64, turn time.Duration) {
	type place struct {
		*Claim
		served float64
	}
	uses, byTeam := b.Uses(t), map[*Team][]*Claim{}
	for _, c := range claims {
		byTeam[c.Team] = append(byTeam[c.Team], c)
	}
	var charged []place
	line := line{free: map[*Team][]*Claim{}, served: map[*Team]float64{}, left: map[*Team]int{}}
	for _, team := range t.All {
		line.served[team] += uses[team].Charged + uses[team].Free
		budget, spent := b.Budget(team, gpus), uses[team].Charged
		// What leaves the window during the turn can be spent again in it.
		charge(byTeam[team], budget-b.Charged.Since(team.Account, b.At-b.window+int64(turn/time.Second)), budget)
		for _, c := range byTeam[team] {
			if c.Charge == model.Free {
				line.queue(c)
				continue
			}
			charged, spent = append(charged, place{c, spent / max(budget, 1e-9)}), spent+c.amount()
			line.serve(c)
		}
	}
	slices.SortStableFunc(charged, func(a, b place) int { return cmp.Compare(a.served, b.served) })
	ahead := 0.0
	for _, c := range charged {
		c.Ahead, ahead = ahead, ahead+c.GPUs
	}
	ahead = 0
	for c := line.next(&t.root); c != nil; c = line.next(&t.root) {
		c.Ahead, ahead = ahead, ahead+c.GPUs
	}
}

// charge takes a team's claims until one does not fit half into what is left. That one stops all behind it,
// so that the budget is saved up for it. A budget that is all but untouched covers a claim of any size.
func charge(claims []*Claim, left, budget float64) {
	for _, c := range claims {
		if c.Charge == model.Charged {
			left -= c.amount()
		}
	}
	open := budget > 0
	for _, c := range claims {
		if c.Charge != "" {
			continue
		}
		if open = open && left >= min(c.amount()/2, 0.9*budget); open {
			c.Charge, left = model.Charged, left-c.amount()
		} else {
			c.Charge = model.Free
		}
	}
}

// line hands out free work down the tree: at each level to the team that has had least for its share.
// So what a team leaves unused goes to its own department first.
type line struct {
	free map[*Team][]*Claim
	// served and left are GPU-hours and claims, with those of the teams below.
	served map[*Team]float64
	left   map[*Team]int
}

func (l line) queue(c *Claim) {
	l.free[c.Team] = append(l.free[c.Team], c)
	for team := c.Team; team != nil; team = team.Parent {
		l.left[team]++
	}
}

func (l line) serve(c *Claim) {
	for team := c.Team; team != nil; team = team.Parent {
		l.served[team] += c.amount()
	}
}

func (l line) next(under *Team) *Claim {
	var first *Team
	least := 0.0
	for _, team := range under.Teams {
		if l.left[team] == 0 {
			continue
		}
		// Teams without a share come last, and among themselves go by their hours.
		if served := (l.served[team] + 1e-3) / (team.Share + 1e-12); first == nil || served < least {
			first, least = team, served
		}
	}
	if first == nil {
		return nil
	}
	if l.left[first]--; first.Teams != nil {
		return l.next(first)
	}
	c := l.free[first][0]
	l.free[first] = l.free[first][1:]
	l.serve(c)
	return c
}
