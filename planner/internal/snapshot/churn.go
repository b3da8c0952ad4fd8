package snapshot

import (
	"slices"

	"dayahead/model"
)

// DropFreeChanges lets the solver move a planned start at no cost where nothing depends on it. That is so for a job
// that is planned at home, and steered by at most a boost which needs no approval. The price of churn would otherwise keep
// a new, short job from passing it.
func (r *Result) DropFreeChanges() {
	levers := r.Maker.Levers
	for i, d := range r.Drafts {
		job := &r.Snapshot.Jobs[i]
		cluster := d.Cluster.Cluster
		if job.Running != nil || job.Planned == nil || !levers.IsSteered(cluster) || slices.Contains(levers.Advised[cluster], model.ActionPriority) {
			continue
		}
		inForce := d.Observed.Steering
		if job.Charge == "" && inForce.Reservation == nil && inForce.Pools == nil && slices.Contains(d.Home, job.Planned.Pool) {
			job.Planned = nil
		}
	}
}
