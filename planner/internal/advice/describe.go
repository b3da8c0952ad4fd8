package advice

import (
	"slices"
	"strings"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/steer"
)

// describe gives a proposal its title, its reason and its Covers, the levers that an approval permits.
// unapproved are the kinds of its actions that need approval. The title names a pause if there is one, and otherwise
// the most intrusive of those kinds. The Covers also have the levers that will be needed later, so that
// one approval is enough: approving a pause, for example, permits the boost and reservation that start the paused job again.
func (k *Keeper) describe(a *Advice, unapproved []model.ActionKind, jobs jobsByKey, pools map[string]cycle.SitedPool) {
	leastIntrusiveFirst := func(a, b model.ActionKind) int {
		return slices.Index(settings.Kinds(), a) - slices.Index(settings.Kinds(), b)
	}
	j := jobs[observed.KeyOf(a.For)]
	pausedJobs := a.pausedJobs()
	mainKind := slices.MaxFunc(unapproved, leastIntrusiveFirst)
	restartKinds := []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement}
	if pausedJobs != nil {
		mainKind = model.ActionPause
	}
	coveredKinds := slices.Compact(slices.SortedFunc(slices.Values(unapproved), leastIntrusiveFirst))
	name := j.Planned.ID
	switch mainKind {
	case model.ActionPause:
		var names []string
		for _, id := range pausedJobs {
			names = append(names, jobs[observed.KeyOf(id)].Planned.ID)
		}
		coveredKinds = restartKinds
		a.Title = "pause job " + strings.Join(names, ", job ")
		if !a.pausesItself() {
			a.Title += " to start job " + name
		}
	case model.ActionCopy:
		coveredKinds = []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionPlacement, model.ActionCopy}
		a.Title = "copy the data of job " + name + ", and then place it in " + j.Entry.Pool
	case model.ActionReservation:
		coveredKinds = restartKinds
		a.Title = "reserve nodes in " + j.Entry.Pool + " for job " + name
	case model.ActionPlacement:
		coveredKinds = []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionPlacement}
		a.Title = "place job " + name
		if j.Entry.Pool != "" {
			a.Title += " in " + j.Entry.Pool
		}
	case model.ActionStartTime:
		a.Title = "set the start time of job " + name
	case model.ActionPriority:
		a.Title = "raise the priority of job " + name
	}
	if slices.Contains(unapproved, model.ActionReservation) && !slices.Contains(coveredKinds, model.ActionReservation) {
		coveredKinds = append(coveredKinds, model.ActionReservation)
	}
	if slices.Contains(unapproved, model.ActionCopy) && mainKind == model.ActionPause {
		coveredKinds = append(slices.Clip(coveredKinds), model.ActionCopy)
	}
	a.Reason = a.Actions[slices.IndexFunc(a.Actions, func(x model.Action) bool { return x.Kind == mainKind })].Reason
	if deadline := j.Planned.Deadline; !deadline.IsZero() {
		a.Reason += "; job " + name + " is due at " + deadline.UTC().Format("Jan 2 15:04 MST")
	}
	a.Covers = []Cover{k.coverOf(j, coveredKinds)}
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
