package draft

import (
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/reach"
)

// May reports whether the plan may count on a lever for the job. A cluster that Dayahead does not steer is planned as if it
// had every lever that would be safe there.
func (d *Draft) May(kind model.ActionKind) bool {
	if slices.Contains(d.Off, kind) || slices.Contains(d.Observed.Cannot, kind) {
		return false
	}
	levers := d.maker.Levers
	cluster := d.Cluster.Cluster
	return !levers.IsSteered(cluster) || !slices.Contains(levers.Off(cluster, d.Observed), kind)
}

// MayPause reports whether the plan may pause the job. Beside the pause lever, the cluster needs reservations or priority
// boosts, or steering could not give the freed nodes to the job that the pause is for.
func (d *Draft) MayPause() bool {
	unavailable := d.maker.Levers.Unavailable[d.Cluster.Cluster]
	return d.May(model.ActionPause) &&
		(!slices.Contains(unavailable, model.ActionReservation) || !slices.Contains(unavailable, model.ActionPriority))
}

// MayBoostOrReserve reports whether steering can get the job past one that is ahead of it in the queue.
func (d *Draft) MayBoostOrReserve() bool {
	return d.May(model.ActionPriority) || d.May(model.ActionReservation)
}

// restrictToAvailableLevers keeps the plan from doing with the job what steering could not carry out. A running job that
// cannot be paused is protected. A site outside the job's home is ruled out in three cases:
//
//  1. Of the job's cluster and the site's cluster, only one is steered. Dayahead writes nothing to the unsteered one,
//     so the steered one would keep room in vain.
//  2. The site is in another cluster, and the job's steered cluster cannot move jobs.
//  3. The job's data is neither at the site nor on its way there, and cannot be copied.
func (d *Draft) restrictToAvailableLevers() {
	levers := d.maker.Levers
	job := &d.Job
	if job.Running != nil && job.Checkpoint && !d.MayPause() {
		d.Protect()
	}
	// Unavailable has an entry for each steered cluster, with the levers that it lacks. So nil says that none is steered.
	if levers.Unavailable == nil || d.isSubmittedDirectly() {
		return
	}
	cannotCopy := job.Data != nil && job.Data.GB > 0 && !d.May(model.ActionCopy)
	steered := levers.IsSteered(d.Cluster.Cluster)
	// Federated says that the scheduler can move the job to another cluster.
	staysInCluster := steered && !d.Observed.Federated && len(d.maker.Fleet.Clusters) > 1
	// None of the three cases applies. The last condition says that all clusters are steered.
	if !cannotCopy && !staysInCluster && len(levers.Unavailable) == len(d.maker.Fleet.Clusters) {
		return
	}
	d.keepSites(func(site string) bool {
		canMove := slices.ContainsFunc(d.Reach.Pools, func(p reach.Pool) bool {
			poolSteered := levers.IsSteered(p.Cluster.Cluster)
			return p.Site == site && poolSteered == steered && (!staysInCluster || p.Cluster == d.Cluster)
		})
		getsData := !cannotCopy || slices.Contains(job.Data.Sites, site) || !job.Data.Arriving[site].IsZero()
		return d.isHomeSite(site) || canMove && getsData
	})
}

// isSubmittedDirectly reports whether the job is the new one of a what-if, submitted straight to the cluster where it runs.
// Such a job needs no lever to get there.
func (d *Draft) isSubmittedDirectly() bool {
	return d.maker.Assumed.Direct && d.Job.ID == d.maker.Assumed.NewJob
}
