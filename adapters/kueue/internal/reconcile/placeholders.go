package reconcile

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/object"
)

// syncPlaceholders creates and deletes placeholders, the Workloads without pods that keep reserved GPUs from other
// jobs. On each reserved node one placeholder holds the free GPUs. For each job on the node another waits at the head
// of the queue, to take that job's GPUs when it ends. So an 8-GPU node that runs a 2-GPU job has an admitted
// placeholder of 6 GPUs and a waiting one of 2.
//
// The nodes that are being handed over to a job, the recipient, get no placeholders.
func (p *round) syncPlaceholders(ctx context.Context, reservations []*reservation, recipients []recipient) error {
	type placeholderSpec struct {
		*reservation
		*reservedNode
		gpus int
	}
	var missing []placeholderSpec
	var admissible []*object.Workload
	kept := map[*object.Workload]bool{}
	for _, r := range reservations {
		for _, n := range r.reservedNodes {
			handedOver := slices.ContainsFunc(recipients, func(to recipient) bool {
				return to.reservation == r && slices.Contains(to.nodes, n.ID)
			})
			// A node without a UID is one that an autoscaler has yet to add.
			if !r.usesPlaceholders || n.DownReason() != "" || n.UID == "" || handedOver {
				continue
			}
			for _, gpus := range p.matchPlaceholders(r, n, kept) {
				missing = append(missing, placeholderSpec{r, n, gpus})
			}
			admissible = append(admissible, n.admissible...)
		}
	}
	err := errors.Join(p.requeuePlaceholders(ctx, admissible), inParallel(missing, func(spec placeholderSpec) error {
		lifetime := min(p.PlaceholderLifetime, spec.Until.Sub(p.now))
		return p.CreatePlaceholder(ctx, p.fleet, spec.job, spec.option.Flavor, spec.Node, spec.gpus, lifetime)
	}))
	// Delete the waiting placeholders first, or Kueue would admit them in place of the admitted ones.
	for _, admitted := range []bool{false, true} {
		spare := slices.DeleteFunc(slices.Clone(p.placeholders), func(w *object.Workload) bool {
			return kept[w] || w.HoldsQuota() != admitted
		})
		err = errors.Join(err, inParallel(spare, func(w *object.Workload) error { return p.DeleteOwn(ctx, w) }))
	}
	return err
}

// requeuePlaceholders has Kueue try the admissible placeholders, those that wait and whose GPUs are free, before a new
// job takes those GPUs. A placeholder that was admissible in the last round of reconciling too is not requeued again.
func (p *round) requeuePlaceholders(ctx context.Context, admissible []*object.Workload) error {
	before := p.requeuedPlaceholders
	p.requeuedPlaceholders = map[types.UID]bool{}
	fresh := slices.DeleteFunc(admissible, func(w *object.Workload) bool {
		p.requeuedPlaceholders[w.UID] = true
		return before[w.UID]
	})
	return inParallel(fresh, func(w *object.Workload) error { return p.requeueNow(ctx, w) })
}

// matchPlaceholders compares the placeholders that a reserved node needs with those that exist. It adds the ones to
// keep to kept, fills in n.admissible, and returns the GPUs of each placeholder that must be created.
func (p *round) matchPlaceholders(r *reservation, n *reservedNode, kept map[*object.Workload]bool) (sizes []int) {
	var waiting []*object.Workload
	// unmatched counts the node's GPUs that have no placeholder yet, and free those that neither a job nor an
	// admitted placeholder holds.
	unmatched := n.GPUs - n.Unusable
	free := n.freeGPUs()
	for _, w := range p.placeholders {
		gpus := p.placeholderGPUs(w)
		forThisNode := w.Owner().UID == r.job.UID && w.Annotations[object.NodeKey] == n.ID
		switch {
		// Such a placeholder is not kept for this node.
		case !forThisNode || w.Is(object.Evicted) || gpus > unmatched:
		case w.Waits():
			waiting = append(waiting, w)
		case w.HoldsQuota():
			kept[w] = true
			free -= gpus
			if p.expiresSoon(w, r) {
				sizes = append(sizes, gpus) // It needs a replacement.
			} else {
				unmatched -= gpus
			}
		}
	}
	sizes = append(sizes, free)
	// Add a waiting placeholder for each job on the node. Where Kueue assigns no nodes, it would take any quota that
	// comes free, so it is added only shortly before the reservation begins.
	if r.option.Flavor.AssignsNodes() || r.From.Sub(p.now) < quotaPlaceholderLead {
		sizes = append(sizes, n.jobGPUs...)
	}
	// Drop each size for which the node has no room left, or which a waiting placeholder already has.
	return slices.DeleteFunc(sizes, func(gpus int) bool {
		if gpus <= 0 || gpus > unmatched {
			return true
		}
		unmatched -= gpus
		i := slices.IndexFunc(waiting, func(w *object.Workload) bool { return !kept[w] && p.placeholderGPUs(w) == gpus })
		if i >= 0 {
			kept[waiting[i]] = true
			triedBefore := waiting[i].Condition(object.QuotaReserved).Status != ""
			if gpus <= free && triedBefore {
				n.admissible = append(n.admissible, waiting[i])
			}
		}
		return i >= 0
	})
}

func (p *round) placeholderGPUs(placeholder *object.Workload) (gpus int) {
	for i := range placeholder.Spec.PodSets {
		gpus += p.fleet.GPUs(placeholder.Spec.PodSets[i].Requests)
	}
	return gpus
}

// expiresSoon reports whether an admitted placeholder is about to reach its time limit, while its reservation lasts
// longer.
func (p *round) expiresSoon(w *object.Workload, r *reservation) bool {
	lifetime, _ := fleet.TimeLimit(w, nil)
	end := w.TrueSince(object.QuotaReserved).Add(lifetime)
	return end.Before(r.Until) && end.Sub(p.now) < min(placeholderRenewal, lifetime/2)
}
