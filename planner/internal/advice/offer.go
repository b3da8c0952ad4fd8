package advice

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/execute"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/steer"
	"dayahead/planner/internal/tracking"
)

// mostWeighed bounds the proposals whose gain is worked out.
const mostWeighed = 40

// proposals returns the moves that need a person's leave, as advice without gain or commands.
func (k *Keeper) proposals(v steer.View, s jobsByKey) []Advice {
	moves := steer.Moves(v)
	rank, pools := execute.Ranking(moves, v, k.IsApprovedNow), cycle.PoolsOf(v.Snapshot)
	var all []Advice
	for _, move := range moves {
		a := Advice{State: Open, For: move.For, Made: v.Now, Expires: v.Now.Add(time.Duration(k.config.AdviceLasts))}
		var asked []model.ActionKind
		for _, action := range move.Actions {
			// Headroom is for no job, and is kept only where reservations are autonomous.
			if action.Undo || action.Kind == model.ActionHeadroom {
				continue
			}
			if a.Actions = append(a.Actions, action); k.needsApproval(s[observed.KeyOf(action.Job)], action.Kind) {
				asked = append(asked, action.Kind)
			}
		}
		if asked != nil {
			k.describe(&a, asked, s, pools)
			all = append(all, a)
		}
	}
	slices.SortStableFunc(all, func(a, b Advice) int { return cmp.Compare(rank[observed.KeyOf(a.For)], rank[observed.KeyOf(b.For)]) })
	return all
}

// describe gives a proposal its words, and says what its follow-through takes.
func (k *Keeper) describe(a *Advice, asked []model.ActionKind, s jobsByKey, pools map[string]cycle.SitedPool) {
	milder := func(a, b model.ActionKind) int {
		return slices.Index(settings.Kinds(), a) - slices.Index(settings.Kinds(), b)
	}
	j, victims, main := s[observed.KeyOf(a.For)], a.victims(), slices.MaxFunc(asked, milder)
	wayBack := []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement}
	if victims != nil {
		main = model.ActionPause
	}
	kinds, name := slices.Compact(slices.SortedFunc(slices.Values(asked), milder)), j.Planned.ID
	switch main {
	case model.ActionPause:
		var names []string
		for _, id := range victims {
			names = append(names, s[observed.KeyOf(id)].Planned.ID)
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
	a.Covers = []Cover{k.coverOf(j, kinds)}
	for _, id := range victims {
		if observed.KeyOf(id) != observed.KeyOf(a.For) {
			// Rent for a paused job is advice of its own.
			cover := k.coverOf(s[observed.KeyOf(id)], wayBack)
			cover.Pools = slices.DeleteFunc(cover.Pools, func(pool string) bool { return pools[pool].Rent != nil })
			a.Covers = append(a.Covers, cover)
		}
	}
}

func (k *Keeper) coverOf(j *steer.Job, kinds []model.ActionKind) Cover {
	cluster := k.clusters.Named(j.Observed.ID.Cluster)
	c := Cover{Job: j.Observed.ID, Kinds: slices.DeleteFunc(slices.Clone(kinds), func(kind model.ActionKind) bool { return adapter.ModeOf(cluster, kind) != settings.Advisor })}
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
	return observed.KeyOf(a.For) == observed.KeyOf(b.For) && slices.Equal(victims(a), victims(b)) &&
		slices.Equal(a.Covers[0].Kinds, b.Covers[0].Kinds) && slices.Equal(a.Covers[0].Pools, b.Covers[0].Pools)
}

// Offer offers the few pieces of a fresh plan that gain most, and withdraws the others. A cycle renews those that stay.
func (k *Keeper) Offer(ctx context.Context, v steer.View, pauses tracking.Pauses, isCycle bool) error {
	if !v.Fresh || !k.clusters.AnyAdvised() {
		return nil
	}
	s := jobsIn(v)
	// The view is from before this step's writes, so a pause that was just approved would come up again.
	proposals := slices.DeleteFunc(k.proposals(v, s), func(a Advice) bool {
		return slices.ContainsFunc(a.victims(), func(id model.JobID) bool {
			_, signalled := pauses.Of(s[observed.KeyOf(id)].Observed)
			return signalled
		})
	})
	best, err := weigh(v, proposals[:min(len(proposals), mostWeighed)])
	if err != nil {
		return err
	}
	best = best[:min(len(best), k.config.MostAdvice)]
	for i := range k.live {
		a := &k.live[i]
		if a.State != Open {
			continue
		}
		same := slices.IndexFunc(best, func(b Advice) bool { return sameAdvice(a, &b) })
		if same < 0 {
			err = errors.Join(err, k.end(ctx, a, Stale, "the plan no longer needs it, or other advice gains more"))
			continue
		}
		next := best[same]
		best = slices.Delete(best, same, same+1)
		next.ID, next.Made = a.ID, a.Made
		if isCycle && k.spellOut(ctx, &next) {
			_, errStore := k.store.ChangeAdvice(ctx, next.row(true), string(Open))
			err = errors.Join(err, errStore)
		}
	}
	for i := range best {
		if a := &best[i]; k.spellOut(ctx, a) {
			_, errStore := k.store.AddAdvice(ctx, a.row(true))
			err = errors.Join(err, errStore)
		}
	}
	return err
}

// spellOut gives advice its commands. It is false if there are none, as when the cluster would refuse.
func (k *Keeper) spellOut(ctx context.Context, a *Advice) bool {
	a.Commands = k.executor.Preview(ctx, a.Actions)
	return len(a.Commands) > 0
}
