package execute

import (
	"cmp"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/steer"
)

// claim is all the moves for one job, which are made together or not at all.
type claim struct {
	job   observed.Key
	calls int
	// rank is 3 for a pause or approved advice, 2 for freeing nodes, 1 for a deadline. worth orders a rank.
	rank  int
	worth float64
}

// callsOf estimates an action's calls: one to prepare it, one for each change, and one for the switch.
func callsOf(a *model.Action) int {
	calls := 2
	if a.Kind == model.ActionReservation {
		calls++
	}
	if !a.Undo {
		calls++
	}
	return calls
}

// Affordable returns, in their order, the most valuable moves that fit into what is left of the cycle's
// calls. The last quarter is kept for the pressing ones, which may come at any tick.
func (e *Executor) Affordable(moves []steer.Move, v steer.View, approved func(observed.Key) bool) []steer.Move {
	limit := e.config.CallsPerCycle
	if limit == 0 || len(moves) == 0 {
		return moves
	}
	chosen, spent := map[observed.Key]bool{}, e.calls
	for _, c := range claims(moves, v, approved) {
		room := limit
		if c.rank == 0 {
			room -= limit / 4
		}
		if spent+c.calls <= room {
			chosen[c.job], spent = true, spent+c.calls
		}
	}
	return slices.DeleteFunc(slices.Clone(moves), func(m steer.Move) bool { return !chosen[observed.KeyOf(m.For)] })
}

// claims returns the most valuable first.
func claims(moves []steer.Move, v steer.View, approved func(observed.Key) bool) []*claim {
	var claims []*claim
	byJob := map[observed.Key]*claim{}
	for _, move := range moves {
		job := observed.KeyOf(move.For)
		if byJob[job] == nil {
			byJob[job] = &claim{job: job}
			claims = append(claims, byJob[job])
		}
		c := byJob[job]
		for i := range move.Actions {
			a := &move.Actions[i]
			switch c.calls += callsOf(a); {
			case a.Kind == model.ActionPause || approved(job):
				c.rank = 3
			case a.Kind == model.ActionReservation && a.Undo:
				c.rank = max(c.rank, 2)
			}
		}
	}
	for i := range v.Jobs {
		j := &v.Jobs[i]
		c := byJob[observed.KeyOf(j.Observed.ID)]
		if c == nil || j.Planned == nil || j.Planned.Running != nil {
			continue
		}
		class := v.Snapshot.Policy.Classes[j.Planned.Class]
		if c.worth = class.Value * float64(j.Planned.GPUs()) * j.Planned.Work.Hours(); !j.Planned.Deadline.IsZero() {
			c.rank, c.worth = max(c.rank, 1), c.worth+class.Late
		}
	}
	slices.SortStableFunc(claims, func(a, b *claim) int { return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(b.worth, a.worth)) })
	return claims
}

// Ranking gives each job that some move is for its place by the value of its moves, from 0 for the most valuable.
func Ranking(moves []steer.Move, v steer.View, approved func(observed.Key) bool) map[observed.Key]int {
	places := map[observed.Key]int{}
	for i, c := range claims(moves, v, approved) {
		places[c.job] = i
	}
	return places
}

// ResetCalls begins a new cycle's count of calls.
func (e *Executor) ResetCalls() { e.calls = 0 }
