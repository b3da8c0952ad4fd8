package steer

import (
	"slices"

	"dayahead/model"
)

// needsManyNodes reports whether a job needs so many nodes of its planned pool that they seldom come free at once by themselves.
func (j *job) needsManyNodes() bool {
	return j.Planned.Nodes > 1 && j.Planned.Nodes >= min(manyNodes, j.plannedPool.nodeCount/manyNodesPoolDivisor)
}

// schedulerKeepsNodesFor reports whether the scheduler will collect nodes for a job once a boost has put it first. That is
// better than a reservation, which names nodes and a time by forecasts that are mostly wrong.
func (r *round) schedulerKeepsNodesFor(j *job) bool {
	if r.keepsNodes == nil {
		r.keepsNodes = map[string]bool{}
		for _, state := range r.States {
			r.keepsNodes[state.Cluster] = keepsNodesForFirstJob(state)
		}
	}
	return j.allows(model.ActionPriority) && r.keepsNodes[j.Observed.ID.Cluster]
}

// keepsNodesForFirstJob reports whether a scheduler lets no job delay the first of its queue. Kueue, which has quotas,
// does not look ahead. Slurm's backfill looks only as far as its window, which must so cover every time limit.
func keepsNodesForFirstJob(state *model.State) bool {
	rules := &state.Scheduling
	switch {
	case rules.Quotas != nil:
		return false
	case rules.NoBackfill || rules.BackfillWindow == 0:
		return true
	}
	return !slices.ContainsFunc(state.Jobs, func(o model.Observed) bool {
		holdsGPUNodes := o.Phase == model.PhaseRunning && len(o.Holds)+len(o.HeldResources) > 0
		return holdsGPUNodes && (o.LimitKind != model.LimitSet || o.Limit > rules.BackfillWindow)
	})
}

// reliesOnBackfill reports whether a job needs many nodes and gets no reservation, since its scheduler keeps nodes for it.
// Under budgets such a gang is booked instead.
func (r *round) reliesOnBackfill(j *job) bool {
	return j.plannedPool != nil && j.needsManyNodes() && j.Planned.Charge == "" && r.schedulerKeepsNodesFor(j)
}
