package budget

import (
	"cmp"
	"math"
	"slices"
	"time"

	"dayahead/model"
)

// Claim is a job's call on its team's budget for the next turn.
type Claim struct {
	Team *Team
	GPUs float64
	// Hours is how long it would run for before it can be made to stop.
	Hours   float64
	Running bool
	// Unpausable claims draw on hours that are carried over only up to their team's share of the GPUs, since the others
	// could not get theirs back.
	Unpausable bool
	// Charge is set beforehand where it may no longer change, and otherwise by Rank.
	Charge model.Charge
	// Ahead is set by Rank: the GPUs of the claims with the same charge that come first.
	Ahead float64
	// Owed is set by Rank on a free claim whose team has had less than its share.
	Owed bool
	// Underserved is set by Rank on a charged claim whose team, with its claims ahead, is well within its budget.
	Underserved bool
}

func (c *Claim) amount() float64 { return c.GPUs * c.Hours }

// lead is how many hours more than another a team must have had before a running job makes way.
func (c *Claim) lead() float64 {
	if c.Running {
		return c.amount() / 2
	}
	return 0
}

// wellWithin is the part of its budget below which a team is underserved. Teams that take turns hover near the whole.
const wellWithin = 0.9

// Rank charges the claims, which are in each team's own order, and puts those of all teams in one line.
// It returns the budgets that it went by.
func (b *Books) Rank(t *Tree, claims []*Claim, terms Terms) (budgets map[*Team]float64) {
	type place struct {
		*Claim
		served float64
	}
	uses, remembered, byTeam := b.Uses(t), b.remembered(t), map[*Team][]*Claim{}
	for _, c := range claims {
		byTeam[c.Team] = append(byTeam[c.Team], c)
	}
	budgets = b.budgets(t, terms, uses, remembered)
	var charged []place
	line := &line{free: map[*Team][]*Claim{}, served: map[*Team]float64{}, left: map[*Team]int{}}
	for _, team := range t.All {
		had := remembered[team].hours()
		if line.served[team] += had; team.Teams == nil {
			line.all, line.leaves = line.all+had, append(line.leaves, team)
		}
		budget, spent := budgets[team], uses[team].Charged
		// What leaves the window during the turn can be spent again in it.
		p := purse{budget: budget, left: budget - b.Charged.Since(team.Account, b.At-b.window+int64(terms.Turn/time.Second)), gpus: math.Inf(1)}
		p.carried, p.unpausable = budget-b.ownBudget(team, terms), team.Share*terms.GPUs
		if uses[team].hours() >= budget {
			p.gpus = team.Share * terms.GPUs
		}
		p.charge(byTeam[team])
		for _, c := range byTeam[team] {
			if c.Charge == model.Free {
				line.queue(c)
				continue
			}
			c.Underserved = c.GPUs > 0 && spent < wellWithin*budget
			charged, spent = append(charged, place{c, (spent - c.lead()) / max(budget, 1e-9)}), spent+c.amount()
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
	return budgets
}

// purse is what a team can spend.
type purse struct {
	budget, left float64
	// carried is the part of the budget that is carried over, and unpausable the GPUs of such claims that may draw on it.
	carried, unpausable float64
	// gpus paces a team that has had a whole budget's hours, free ones included: it is charged for no further job once it
	// has so many. Otherwise a burst would come back a window later, and leave nothing free for the teams that are owed.
	gpus float64
}

// charge takes a team's claims until one does not fit half into what is left. That one stops all behind it,
// so that the budget is saved up for it. A budget that is all but untouched covers a claim of any size.
func (p *purse) charge(claims []*Claim) {
	for _, c := range claims {
		if c.Charge == model.Charged {
			p.spend(c)
		}
	}
	open := p.budget > 0
	for _, c := range claims {
		if c.Charge != "" {
			continue
		}
		if open = open && p.covers(c); open {
			c.Charge = model.Charged
			p.spend(c)
		} else {
			c.Charge = model.Free
		}
	}
}

func (p *purse) covers(c *Claim) bool {
	budget, left := p.budget, p.left
	if c.Unpausable && c.GPUs > max(0, p.unpausable) {
		budget, left = budget-p.carried, left-p.carried
	}
	return p.gpus > 0 && left >= min(c.amount()/2, 0.9*budget)
}

func (p *purse) spend(c *Claim) {
	if p.left, p.gpus = p.left-c.amount(), p.gpus-c.GPUs; c.Unpausable {
		p.unpausable -= c.GPUs
	}
}

// line hands out free work. Teams that have had less than their share over several windows go first. The rest goes
// down the tree, at each level to the team that has had least for its share. So what a team leaves goes to its own department.
type line struct {
	free map[*Team][]*Claim
	// served and left are GPU-hours and claims, with those of the teams below. all is the hours of the whole tree.
	served map[*Team]float64
	left   map[*Team]int
	all    float64
	leaves []*Team
}

func (l *line) queue(c *Claim) {
	l.free[c.Team] = append(l.free[c.Team], c)
	for team := c.Team; team != nil; team = team.Parent {
		l.left[team]++
	}
}

func (l *line) serve(c *Claim) {
	l.all += c.amount()
	for team := c.Team; team != nil; team = team.Parent {
		l.served[team] += c.amount()
	}
}

// owed returns the team with a claim that is furthest below its share, or nil.
func (l *line) owed() (leaf *Team) {
	least := l.all
	for _, team := range l.leaves {
		if l.left[team] == 0 || team.Share == 0 {
			continue
		}
		if served := (l.served[team] - l.free[team][0].lead()) / team.Share; served < least {
			leaf, least = team, served
		}
	}
	return leaf
}

// first returns the team below another whose claim is next, or nil.
func (l *line) first(under *Team) (leaf *Team) {
	least := 0.0
	for _, team := range under.Teams {
		if l.left[team] == 0 {
			continue
		}
		next := team
		if team.Teams != nil {
			next = l.first(team)
		}
		// Teams without a share come last, and among themselves go by their hours.
		served := l.served[team] - l.free[next][0].lead()
		if team.Share == 0 {
			served += 1e9
		}
		if served /= team.Share + 1e-12; leaf == nil || served < least {
			leaf, least = next, served
		}
	}
	return leaf
}

func (l *line) next(root *Team) *Claim {
	leaf := l.owed()
	owed := leaf != nil
	if !owed {
		leaf = l.first(root)
	}
	if leaf == nil {
		return nil
	}
	c := l.free[leaf][0]
	l.free[leaf], c.Owed = l.free[leaf][1:], owed
	for team := leaf; team != nil; team = team.Parent {
		l.left[team]--
	}
	l.serve(c)
	return c
}
