package reconcile

import (
	"slices"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// findBackfill looks for a waiting job that can use the free part of a reservation, and whose time limit ends before
// the reservation's window. It takes the first such job in Kueue's order that is not among others, the recipients so
// far.
func (p *pass) findBackfill(r *reservation, others []recipient) (recipient, bool) {
	waiting := slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool { return !w.Waits() })
	if !r.usesPlaceholders || !r.option.Flavor.AssignsNodes() || len(waiting) > maxQueueForBackfill {
		return recipient{}, false
	}
	// The reservation's own job is no rival, since it loses nothing by a job that ends before its window.
	rivals := slices.DeleteFunc(slices.Clone(waiting), func(w *object.Workload) bool { return w.UID == r.job.UID })
	for _, w := range waiting {
		limit, kind := fleet.TimeLimit(w, nil)
		if read := p.fleet.Job(w.UID); read != nil {
			limit, kind = read.Limit, read.LimitKind
		}
		endsInTime := kind == model.LimitSet && !p.now.Add(limit+admissionTimeout).After(r.From)
		if !endsInTime || w.ActiveReservation(p.now) != nil || !p.onlyLacksGPUs(w) || isRecipient(others, w.UID) {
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
		if !fits || len(to.nodes) != fit.Nodes {
			continue
		}
		to.option = option
		if p.fleet.HigherRival(w, option.Flavor, to.nodes, rivals) == nil && p.hasQuota(to) && p.mayAttempt(w) {
			return to, true
		}
	}
	return recipient{}, false
}
