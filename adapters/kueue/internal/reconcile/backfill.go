package reconcile

import (
	"slices"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// findBackfill looks for a waiting job that can use the free part of a reservation, and whose time limit ends before
// the reservation begins. It returns that job as a recipient: the job that a hand-over gives GPUs to. It takes the
// first such job in Kueue's order that is not yet among recipients.
func (p *round) findBackfill(r *reservation, recipients []recipient) (recipient, bool) {
	waiting := slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool { return !w.Waits() })
	if !r.usesPlaceholders || !r.option.Flavor.AssignsNodes() || len(waiting) > maxQueueForBackfill {
		return recipient{}, false
	}
	// The reservation's own job is no rival, since it loses nothing by a job that ends before its window.
	rivals := slices.DeleteFunc(slices.Clone(waiting), func(w *object.Workload) bool { return w.UID == r.job.UID })
	for _, w := range waiting {
		// The job's owner is not at hand here. The last read had the owner too, so its limit is preferred.
		limit, kind := fleet.TimeLimit(w, nil)
		if lastSeen := p.fleet.Job(w.UID); lastSeen != nil {
			limit, kind = lastSeen.Limit, lastSeen.LimitKind
		}
		endsInTime := kind == model.LimitSet && !p.now.Add(limit+admissionTimeout).After(r.From)
		if !endsInTime || w.ActiveReservation(p.now) != nil || !p.onlyLacksGPUs(w) || isRecipient(recipients, w.UID) {
			continue
		}
		fit := p.fleet.Fit(w)
		to := recipient{job: w, reservation: r}
		for _, n := range r.reservedNodes {
			_, canRunThere := fit.OptionWith([]string{n.ID})
			pinAllows := w.Record.Pin == nil || slices.Contains(w.Record.Pin.Pools, n.Pool.Name)
			if canRunThere && pinAllows && len(to.nodes) < fit.Nodes && n.freeGPUs() >= fit.GPUsPerNode {
				to.nodes = append(to.nodes, n.ID)
			}
		}
		option, fits := fit.OptionWith(to.nodes)
		if !fits || len(to.nodes) != fit.Nodes || p.fleet.CheckLayout(fit, option, to.nodes) != nil {
			continue
		}
		to.option = option
		// mayAttempt is false while the job waits to be tried again after a failed hand-over.
		if p.fleet.HigherRival(w, option.Flavor, to.nodes, rivals) == nil && p.hasQuota(to) && p.mayAttempt(w) {
			return to, true
		}
	}
	return recipient{}, false
}
