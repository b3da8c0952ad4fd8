package planner

import (
	"slices"
	"time"

	"dayahead/model"
)

// offer says what the solver may count on. Its zero value, for a planner that only watches, offers all that is safe.
type offer struct {
	// unavailable has the steered clusters, each with the kinds that it cannot or may not do.
	unavailable map[string][]model.ActionKind
	barred      func(unavailable []model.ActionKind, o *model.Observed) []model.ActionKind
}

func (p *Planner) offer(states []model.State, now time.Time) offer {
	if !p.steers() {
		return offer{}
	}
	o := offer{map[string][]model.ActionKind{}, func(unavailable []model.ActionKind, o *model.Observed) []model.ActionKind {
		return p.barred(unavailable, o, now)
	}}
	for i := range states {
		if c := p.clusterNamed(states[i].Cluster); c.Writer != nil {
			o.unavailable[c.Name] = p.unavailable(&states[i])
		}
	}
	return o
}

// may reports whether the plan may count on a lever for the job. A cluster that is only watched
// is planned as if it had every lever that would be safe there.
func (d *draft) may(kind model.ActionKind) bool {
	if slices.Contains(d.off, kind) || slices.Contains(d.observed.Cannot, kind) {
		return false
	}
	unavailable, steered := d.maker.offer.unavailable[d.cluster.Cluster]
	return !steered || !slices.Contains(d.maker.offer.barred(unavailable, d.observed), kind)
}

// mayPause needs the means to give the nodes to another job, too.
func (d *draft) mayPause() bool {
	unavailable := d.maker.offer.unavailable[d.cluster.Cluster]
	return d.may(model.ActionPause) &&
		(!slices.Contains(unavailable, model.ActionReservation) || !slices.Contains(unavailable, model.ActionPriority))
}

// mayPass reports whether steering can get the job past one that is ahead of it in the queue.
func (d *draft) mayPass() bool { return d.may(model.ActionPriority) || d.may(model.ActionReservation) }

// keepToOffer takes from a job what steering could not give it. No job crosses between a steered
// cluster and a watched one: the one is not written to, and the other would keep room in vain.
// Nor does one leave a steered cluster whose scheduler cannot move it.
func (d *draft) keepToOffer() {
	o, job := &d.maker.offer, &d.job
	if job.Running != nil && job.Checkpoint && !d.mayPause() {
		d.protect()
	}
	if o.barred == nil {
		return
	}
	noCopy := job.Data != nil && job.Data.GB > 0 && !d.may(model.ActionCopy)
	_, steered := o.unavailable[d.cluster.Cluster]
	stays := steered && !d.observed.Federated && len(d.maker.clusters) > 1
	if !noCopy && !stays && len(o.unavailable) == len(d.maker.clusters) {
		return
	}
	d.keepSites(func(site string) bool {
		alike := slices.ContainsFunc(d.reach.pools, func(p reachedPool) bool {
			_, other := o.unavailable[p.cluster.Cluster]
			return p.site == site && other == steered && (!stays || p.cluster == d.cluster)
		})
		return d.atHome(site) || alike && (!noCopy || slices.Contains(job.Data.Sites, site) || !job.Data.Arriving[site].IsZero())
	})
}
