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

// proposals returns the moves that need a person's approval, the most valuable first, as advice without gain or commands.
func (k *Keeper) proposals(v steer.View, jobs jobsByKey) []Advice {
	moves := steer.Moves(v)
	rank := execute.Ranking(moves, v, k.IsApprovedNow)
	pools := cycle.PoolsOf(v.Snapshot)
	var all []Advice
	for _, move := range moves {
		a := Advice{State: Open, For: move.For, Made: v.Now, Expires: v.Now.Add(time.Duration(k.config.AdviceLasts))}
		var unapproved []model.ActionKind
		for _, action := range move.Actions {
			// Headroom is for no job, and is kept only where reservations are autonomous.
			if action.Undo || action.Kind == model.ActionHeadroom {
				continue
			}
			a.Actions = append(a.Actions, action)
			if k.needsApproval(jobs[observed.KeyOf(action.Job)], action.Kind) {
				unapproved = append(unapproved, action.Kind)
			}
		}
		if unapproved != nil {
			k.describe(&a, unapproved, jobs, pools)
			all = append(all, a)
		}
	}
	slices.SortStableFunc(all, func(a, b Advice) int { return cmp.Compare(rank[observed.KeyOf(a.For)], rank[observed.KeyOf(b.For)]) })
	return all
}

// describe gives a proposal its title, its reason and its Covers. unapproved are the kinds of its actions that need approval.
// The title names the most drastic of those. The Covers also have the levers that will be needed later, so that
// one approval is enough: approving a pause, for example, permits the boost and reservation that start the paused job again.
func (k *Keeper) describe(a *Advice, unapproved []model.ActionKind, jobs jobsByKey, pools map[string]cycle.SitedPool) {
	byMildness := func(a, b model.ActionKind) int {
		return slices.Index(settings.Kinds(), a) - slices.Index(settings.Kinds(), b)
	}
	j := jobs[observed.KeyOf(a.For)]
	pausedJobs := a.pausedJobs()
	mainKind := slices.MaxFunc(unapproved, byMildness)
	restartKinds := []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement}
	if pausedJobs != nil {
		mainKind = model.ActionPause
	}
	kinds := slices.Compact(slices.SortedFunc(slices.Values(unapproved), byMildness))
	name := j.Planned.ID
	switch mainKind {
	case model.ActionPause:
		var names []string
		for _, id := range pausedJobs {
			names = append(names, jobs[observed.KeyOf(id)].Planned.ID)
		}
		kinds = restartKinds
		a.Title = "pause job " + strings.Join(names, ", job ")
		if !a.pausesItself() {
			a.Title += " to start job " + name
		}
	case model.ActionCopy:
		kinds = []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionPlacement, model.ActionCopy}
		a.Title = "copy the data of job " + name + ", and then place it in " + j.Entry.Pool
	case model.ActionReservation:
		kinds = restartKinds
		a.Title = "reserve nodes in " + j.Entry.Pool + " for job " + name
	case model.ActionPlacement:
		kinds = []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionPlacement}
		a.Title = "place job " + name
		if j.Entry.Pool != "" {
			a.Title += " in " + j.Entry.Pool
		}
	case model.ActionStartTime:
		a.Title = "set the start time of job " + name
	case model.ActionPriority:
		a.Title = "raise the priority of job " + name
	}
	if slices.Contains(unapproved, model.ActionReservation) && !slices.Contains(kinds, model.ActionReservation) {
		kinds = append(kinds, model.ActionReservation)
	}
	if slices.Contains(unapproved, model.ActionCopy) && mainKind == model.ActionPause {
		kinds = append(slices.Clip(kinds), model.ActionCopy)
	}
	a.Reason = a.Actions[slices.IndexFunc(a.Actions, func(x model.Action) bool { return x.Kind == mainKind })].Reason
	if deadline := j.Planned.Deadline; !deadline.IsZero() {
		a.Reason += "; job " + name + " is due at " + deadline.UTC().Format("Jan 2 15:04 MST")
	}
	a.Covers = []Cover{k.coverOf(j, kinds)}
	for _, id := range pausedJobs {
		if observed.KeyOf(id) != observed.KeyOf(a.For) {
			// Renting GPUs for a paused job needs an approval of its own.
			cover := k.coverOf(jobs[observed.KeyOf(id)], restartKinds)
			cover.Pools = slices.DeleteFunc(cover.Pools, func(pool string) bool { return pools[pool].Rent != nil })
			a.Covers = append(a.Covers, cover)
		}
	}
}

// coverOf returns a job's cover for those of the kinds that are in advisor mode, with the planned pool if that is away from home.
func (k *Keeper) coverOf(j *steer.Job, kinds []model.ActionKind) Cover {
	cluster := k.clusters.Named(j.Observed.ID.Cluster)
	notAdvised := func(kind model.ActionKind) bool { return adapter.ModeOf(cluster, kind) != settings.Advisor }
	c := Cover{Job: j.Observed.ID, Kinds: slices.DeleteFunc(slices.Clone(kinds), notAdvised)}
	if slices.Contains(kinds, model.ActionPlacement) && j.Entry.Pool != "" && !slices.Contains(j.Home, j.Entry.Pool) {
		c.Pools = []string{j.Entry.Pool}
	}
	return c
}

// sameAdvice reports whether two pieces ask the same of a person. Their times and nodes may differ.
func sameAdvice(a, b *Advice) bool {
	pausedJobs := func(x *Advice) []string {
		var ids []string
		for _, id := range x.pausedJobs() {
			ids = append(ids, id.Cluster+"/"+id.ID)
		}
		slices.Sort(ids)
		return ids
	}
	return observed.KeyOf(a.For) == observed.KeyOf(b.For) && slices.Equal(pausedJobs(a), pausedJobs(b)) &&
		slices.Equal(a.Covers[0].Kinds, b.Covers[0].Kinds) && slices.Equal(a.Covers[0].Pools, b.Covers[0].Pools)
}

// Offer stores the proposals of a fresh plan that gain most as open advice, up to config.MostAdvice, and retires the other open advice.
// Advice that is proposed again keeps its ID. A cycle, but not a tick, also renews its figures and its expiry.
func (k *Keeper) Offer(ctx context.Context, v steer.View, pauses tracking.Pauses, isCycle bool) error {
	if !v.Fresh || !k.clusters.AnyAdvised() {
		return nil
	}
	jobs := jobsIn(v)
	// The view is from before this step's writes, so a pause that was just approved would come up again.
	proposals := slices.DeleteFunc(k.proposals(v, jobs), func(a Advice) bool {
		return slices.ContainsFunc(a.pausedJobs(), func(id model.JobID) bool {
			_, signalled := pauses.Of(jobs[observed.KeyOf(id)].Observed)
			return signalled
		})
	})
	best, err := worthOffering(v, proposals[:min(len(proposals), maxWeighed)])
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
			err = errors.Join(err, k.retire(ctx, a, Stale, "the plan no longer needs it, or other advice gains more"))
			continue
		}
		next := best[same]
		best = slices.Delete(best, same, same+1)
		next.ID, next.Made = a.ID, a.Made
		if isCycle && k.addCommands(ctx, &next) {
			_, errStore := k.store.ChangeAdvice(ctx, next.toRow(true), string(Open))
			err = errors.Join(err, errStore)
		}
	}
	for i := range best {
		if a := &best[i]; k.addCommands(ctx, a) {
			_, errStore := k.store.AddAdvice(ctx, a.toRow(true))
			err = errors.Join(err, errStore)
		}
	}
	return err
}

// addCommands gives advice the commands that it would run. It returns false if there are none, as when the cluster would refuse an action.
func (k *Keeper) addCommands(ctx context.Context, a *Advice) bool {
	a.Commands = k.executor.Preview(ctx, a.Actions)
	return len(a.Commands) > 0
}
