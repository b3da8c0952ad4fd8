package draft

import (
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/reach"
)

// May reports whether the plan may count on a lever for the job. A cluster that is only watched
// is planned as if it had every lever that would be safe there.
func (d *Draft) May(kind model.ActionKind) bool {
	if slices.Contains(d.Off, kind) || slices.Contains(d.Observed.Cannot, kind) {
		return false
	}
	levers, cluster := d.maker.Levers, d.Cluster.Cluster
	return !levers.IsSteered(cluster) || !slices.Contains(levers.Off(cluster, d.Observed), kind)
}

// MayPause needs the means to give the nodes to another job, too.
func (d *Draft) MayPause() bool {
	unavailable := d.maker.Levers.Unavailable[d.Cluster.Cluster]
	return d.May(model.ActionPause) &&
		(!slices.Contains(unavailable, model.ActionReservation) || !slices.Contains(unavailable, model.ActionPriority))
}

// MayPass reports whether steering can get the job past one that is ahead of it in the queue.
func (d *Draft) MayPass() bool { return d.May(model.ActionPriority) || d.May(model.ActionReservation) }

// keepToOffer takes from a job what steering could not give it. No job crosses between a steered
// cluster and a watched one: the one is not written to, and the other would keep room in vain.
// Nor does one leave a steered cluster whose scheduler cannot move it.
func (d *Draft) keepToOffer() {
	levers, job := d.maker.Levers, &d.Job
	if job.Running != nil && job.Checkpoint && !d.MayPause() {
		d.Protect()
	}
	if levers.Unavailable == nil {
		return
	}
	noCopy := job.Data != nil && job.Data.GB > 0 && !d.May(model.ActionCopy)
	steered := levers.IsSteered(d.Cluster.Cluster)
	stays := steered && !d.Observed.Federated && len(d.maker.Fleet.Clusters) > 1
	if !noCopy && !stays && len(levers.Unavailable) == len(d.maker.Fleet.Clusters) {
		return
	}
	d.keepSites(func(site string) bool {
		alike := slices.ContainsFunc(d.Reach.Pools, func(p reach.Pool) bool {
			other := levers.IsSteered(p.Cluster.Cluster)
			return p.Site == site && other == steered && (!stays || p.Cluster == d.Cluster)
		})
		return d.atHome(site) || alike && (!noCopy || slices.Contains(job.Data.Sites, site) || !job.Data.Arriving[site].IsZero())
	})
}
