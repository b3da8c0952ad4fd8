package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/steer"
)

// mostWeighed bounds the proposals whose gain is worked out.
const mostWeighed = 40

// proposals returns the moves that need a person's leave, as advice without gain or commands.
func (p *Planner) proposals(v steer.View, s sighting) []Advice {
	moves, rank := steer.Moves(v), map[jobKey]int{}
	for i, c := range p.claims(moves, v) {
		rank[c.job] = i
	}
	var all []Advice
	for _, move := range moves {
		a := Advice{State: AdviceOpen, For: move.For, Made: v.Now, Expires: v.Now.Add(time.Duration(p.config.AdviceLasts))}
		var asked []model.ActionKind
		for _, action := range move.Actions {
			// Headroom is for no job, and is kept only where reservations are autonomous.
			if action.Undo || action.Kind == model.ActionHeadroom {
				continue
			}
			if a.Actions = append(a.Actions, action); p.needsLeave(s[keyOf(action.Job)], action.Kind) {
				asked = append(asked, action.Kind)
			}
		}
		if asked != nil {
			p.describe(&a, asked, s)
			all = append(all, a)
		}
	}
	slices.SortStableFunc(all, func(a, b Advice) int { return cmp.Compare(rank[keyOf(a.For)], rank[keyOf(b.For)]) })
	return all
}

// describe gives a proposal its words, and says what its follow-through takes.
func (p *Planner) describe(a *Advice, asked []model.ActionKind, s sighting) {
	milder := func(a, b model.ActionKind) int { return slices.Index(Kinds(), a) - slices.Index(Kinds(), b) }
	j, victims, main := s[keyOf(a.For)], a.victims(), slices.MaxFunc(asked, milder)
	wayBack := []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement}
	if victims != nil {
		main = model.ActionPause
	}
	kinds, name := slices.Compact(slices.SortedFunc(slices.Values(asked), milder)), j.Planned.ID
	switch main {
	case model.ActionPause:
		var names []string
		for _, id := range victims {
			names = append(names, s[keyOf(id)].Planned.ID)
		}
		if kinds, a.Title = wayBack, "pause job "+strings.Join(names, ", job "); !a.pausesItself() {
			a.Title += " to start job " + name
		}
	case model.ActionCopy:
		kinds = []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionPlacement, model.ActionCopy}
		a.Title = "copy the data of job " + name + ", and then place it in " + j.Entry.Pool
	case model.ActionReservation:
		kinds, a.Title = wayBack, "reserve nodes in "+j.Entry.Pool+" for job "+name
	case model.ActionPlacement:
		kinds, a.Title = []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionPlacement}, "place job "+name
		if j.Entry.Pool != "" {
			a.Title += " in " + j.Entry.Pool
		}
	case model.ActionStartTime:
		a.Title = "set the start time of job " + name
	case model.ActionPriority:
		a.Title = "raise the priority of job " + name
	}
	if slices.Contains(asked, model.ActionReservation) && !slices.Contains(kinds, model.ActionReservation) {
		kinds = append(kinds, model.ActionReservation)
	}
	if slices.Contains(asked, model.ActionCopy) && main == model.ActionPause {
		kinds = append(slices.Clip(kinds), model.ActionCopy)
	}
	a.Reason = a.Actions[slices.IndexFunc(a.Actions, func(x model.Action) bool { return x.Kind == main })].Reason
	if deadline := j.Planned.Deadline; !deadline.IsZero() {
		a.Reason += "; job " + name + " is due at " + deadline.UTC().Format("Jan 2 15:04 MST")
	}
	a.Covers = []Cover{p.coverOf(j, kinds)}
	for _, id := range victims {
		if keyOf(id) != keyOf(a.For) {
			// Rent for a paused job is advice of its own.
			cover := p.coverOf(s[keyOf(id)], wayBack)
			cover.Pools = slices.DeleteFunc(cover.Pools, func(pool string) bool { return p.standing.rented[pool] })
			a.Covers = append(a.Covers, cover)
		}
	}
}

func (p *Planner) coverOf(j *steer.Job, kinds []model.ActionKind) Cover {
	cluster := p.clusterNamed(j.Observed.ID.Cluster)
	c := Cover{Job: j.Observed.ID, Kinds: slices.DeleteFunc(slices.Clone(kinds), func(kind model.ActionKind) bool { return cluster.modeOf(kind) != Advisor })}
	if slices.Contains(kinds, model.ActionPlacement) && j.Entry.Pool != "" && !slices.Contains(j.Home, j.Entry.Pool) {
		c.Pools = []string{j.Entry.Pool}
	}
	return c
}

// sameAdvice reports whether two pieces ask the same of a person. Their times and nodes may differ.
func sameAdvice(a, b *Advice) bool {
	victims := func(x *Advice) []string {
		var ids []string
		for _, id := range x.victims() {
			ids = append(ids, id.Cluster+"/"+id.ID)
		}
		slices.Sort(ids)
		return ids
	}
	return keyOf(a.For) == keyOf(b.For) && slices.Equal(victims(a), victims(b)) &&
		slices.Equal(a.Covers[0].Kinds, b.Covers[0].Kinds) && slices.Equal(a.Covers[0].Pools, b.Covers[0].Pools)
}

// advise offers the few pieces of a fresh plan that gain most, and withdraws the others. A cycle renews those that stay.
func (p *Planner) advise(ctx context.Context, v steer.View, cycle bool) error {
	if !v.Fresh || !p.advises() {
		return nil
	}
	s := sightingOf(v)
	// The view is from before this step's writes, so a pause that was just approved would come up again.
	proposals := slices.DeleteFunc(p.proposals(v, s), func(a Advice) bool {
		return slices.ContainsFunc(a.victims(), func(id model.JobID) bool {
			_, signalled := p.pauses.of(s[keyOf(id)].Observed)
			return signalled
		})
	})
	best, err := weigh(v, proposals[:min(len(proposals), mostWeighed)])
	if err != nil {
		return err
	}
	best = best[:min(len(best), p.config.MostAdvice)]
	for i := range p.counsel.live {
		a := &p.counsel.live[i]
		if a.State != AdviceOpen {
			continue
		}
		k := slices.IndexFunc(best, func(b Advice) bool { return sameAdvice(a, &b) })
		if k < 0 {
			err = errors.Join(err, p.end(ctx, a, AdviceStale, "the plan no longer needs it, or other advice gains more"))
			continue
		}
		next := best[k]
		best = slices.Delete(best, k, k+1)
		if next.ID, next.Made = a.ID, a.Made; cycle && p.spellOut(ctx, &next) {
			_, errStore := p.store.ChangeAdvice(ctx, next.row(true), string(AdviceOpen))
			err = errors.Join(err, errStore)
		}
	}
	for i := range best {
		if a := &best[i]; p.spellOut(ctx, a) {
			_, errStore := p.store.AddAdvice(ctx, a.row(true))
			err = errors.Join(err, errStore)
		}
	}
	return err
}

// spellOut asks the cluster for the commands, which only reads. It is false if the cluster would refuse.
func (p *Planner) spellOut(ctx context.Context, a *Advice) bool {
	if limit := p.config.CallsPerCycle; limit > 0 && p.calls+len(a.Actions) > limit {
		return false
	}
	placed := false
	for _, action := range a.Actions {
		writer := p.clusterNamed(action.Job.Cluster).Writer
		p.calls++
		changes, err := writer.Prepare(ctx, action)
		switch {
		case err != nil && placed && action.Kind == model.ActionReservation:
			a.Commands = append(a.Commands, "# then reserve "+strings.Join(action.Nodes, ",")+", which can be spelled out only once the job is placed")
		case err != nil:
			p.refusals.note(leverOf(action.Job, action.Kind), err, action.Due, &p.config)
			return false
		}
		for _, c := range changes {
			a.Commands = append(a.Commands, writer.Command(c))
		}
		placed = placed || action.Kind == model.ActionPlacement
	}
	return len(a.Commands) > 0
}
