package reconcile

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
)

// Kueue gives GPUs that come free to the first job in its queue that fits. A hand-over makes sure that one chosen
// job, the recipient, gets them. It takes a few seconds and several rounds of reconciling:
//
//  1. The recipient's rivals, the waiting jobs that could take the same GPUs, are held.
//  2. After rivalsOutAfter, the placeholders on the nodes are deleted, or the rent quota is opened.
//  3. Kueue is made to try the recipient at once.
//  4. The rivals are released when the recipient is admitted, or after admissionTimeout.

// recipient is a job that is handed reserved nodes or rented quota.
type recipient struct {
	job *object.Workload
	// option is the queue and the flavor in which the job is to be admitted.
	option fleet.Option
	// reservation has the nodes. It is another job's if the recipient backfills them. For rented quota, reservation
	// and nodes are nil.
	reservation *reservation
	nodes       []string
}

// attempt is the state of one job's hand-over. A hand-over that fails is tried less and less often, since each try
// holds other jobs up.
type attempt struct {
	// rivalsHeldAt is when the job's rivals were held, and clearedAt when the GPUs were freed for it. Both are zero
	// between tries.
	rivalsHeldAt, clearedAt time.Time
	// retryAt is the earliest time for the next try.
	retryAt  time.Time
	failures int
	// rentQuota is the most GPUs of quota that the rented flavor gets during this try. It is zero until the quota is
	// opened.
	rentQuota int
}

// end ends the present try. The count of failures and the time of the next try stay.
func (a *attempt) end() {
	a.rivalsHeldAt, a.clearedAt = time.Time{}, time.Time{}
	a.rentQuota = 0
}

// mayAttempt reports whether a job's hand-over may begin or go on. It ends a try that has timed out, and sets the
// time of the next.
func (p *round) mayAttempt(w *object.Workload) bool {
	a := p.attempts[w.UID]
	if a != nil && !a.clearedAt.IsZero() && p.now.Sub(a.clearedAt) > admissionTimeout {
		a.end()
		a.retryAt = p.now.Add(min(admissionTimeout<<min(a.failures, maxRetryDoublings), maxRetryWait))
		a.failures++
		p.Log.Warn("Kueue did not admit a job for which room was made",
			"workload", workloadName(w), "cause", w.Condition(object.QuotaReserved).Message, "next", a.retryAt)
	}
	return a == nil || !p.now.Before(a.retryAt)
}

// onlyLacksGPUs reports whether a job waits, and is neither held, nor being paused, nor being deleted.
func (p *round) onlyLacksGPUs(w *object.Workload) bool {
	// The zero time leaves out the holds of hand-overs.
	due, _ := lever.DueDelay(w, p.now, time.Time{})
	return w.Waits() && !due.Until.After(p.now) && w.Record.Pause == nil && w.DeletionTimestamp == nil
}

// findRecipients returns the jobs whose hand-over begins or goes on in this round: for each reservation its own job or
// one that backfills, and then the jobs that rent. It ends the tries of all other jobs.
func (p *round) findRecipients(reservations []*reservation) (recipients []recipient) {
	for _, r := range reservations {
		own := recipient{job: r.job, option: r.option, reservation: r, nodes: r.Nodes}
		if p.onlyLacksGPUs(r.job) && p.nodesAreFree(r) && p.hasQuota(own) && p.mayAttempt(r.job) {
			recipients = append(recipients, own)
		} else if to, ok := p.findBackfill(r, recipients); ok {
			recipients = append(recipients, to)
		}
	}
	recipients = append(recipients, p.findRenters(recipients)...)
	waiting := map[types.UID]bool{}
	for _, w := range p.jobs {
		waiting[w.UID] = w.Waits()
	}
	// A job's count of failures is forgotten once the job no longer waits.
	maps.DeleteFunc(p.attempts, func(uid types.UID, a *attempt) bool {
		if !isRecipient(recipients, uid) {
			a.end()
		}
		return !waiting[uid]
	})
	return recipients
}

func isRecipient(recipients []recipient, uid types.UID) bool {
	return slices.ContainsFunc(recipients, func(to recipient) bool { return to.job.UID == uid })
}

// nodesAreFree reports whether all of a reservation's nodes can be handed to its job now. With placeholders, the
// hand-over waits until the pods of paused jobs are gone. Without placeholders nothing would keep the GPUs until
// then, so the GPUs of jobs that are being stopped count as free.
func (p *round) nodesAreFree(r *reservation) bool {
	need := p.fleet.Fit(r.job).GPUsPerNode
	return len(r.reservedNodes) == len(r.Nodes) && !slices.ContainsFunc(r.reservedNodes, func(n *reservedNode) bool {
		// True means that this node is not ready.
		return r.usesPlaceholders && n.stoppingGPUs > 0 ||
			r.option.Flavor.AssignsNodes() && n.freeGPUs()+n.stoppingGPUs < need
	})
}

// hasQuota reports whether a recipient's queue has quota for it, not counting the placeholders on its nodes and the
// jobs that are being stopped.
func (p *round) hasQuota(to recipient) bool {
	usage := p.fleet.Usage(slices.Concat(p.jobs, p.placeholders), func(w *object.Workload) bool {
		// A placeholder, which has a role, counts unless it is this reservation's and on one of the recipient's nodes.
		if w.Role() != "" {
			return w.Owner().UID != to.reservation.job.UID || !slices.Contains(to.nodes, w.Annotations[object.NodeKey])
		}
		return !p.warningHasEnded(w)
	})
	return p.fleet.HasQuota(to.job, to.option, usage)
}

// rivalHolds returns, for each rival of the recipients that may be held, the time until which to hold it.
func (p *round) rivalHolds(recipients []recipient) map[types.UID]time.Time {
	rivals := slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool {
		return !w.Waits() || isRecipient(recipients, w.UID) || p.fleet.MayHold(w) != nil ||
			!slices.ContainsFunc(recipients, func(to recipient) bool { return p.isRival(w, to) })
	})
	until := p.now.Add(rivalHoldBase + time.Duration(len(rivals))*rivalHoldEach).Truncate(time.Second)
	holds := map[types.UID]time.Time{}
	for _, w := range rivals {
		holds[w.UID] = until
	}
	return holds
}

// holdSuccessors adds a hold for each job whose reserved nodes a paused job is vacating. Kueue frees the paused job's
// quota before its pods are gone. A placeholder is to take that quota, but Kueue may try the successor first, whose
// time limit would then run while its pods cannot.
func (p *round) holdSuccessors(reservations []*reservation, holds map[types.UID]time.Time) {
	for _, r := range reservations {
		isVacating := slices.ContainsFunc(r.reservedNodes, func(n *reservedNode) bool { return n.beingVacated })
		if r.usesPlaceholders && isVacating && !p.nodesAreFree(r) && p.fleet.MayHold(r.job) == nil {
			holds[r.job.UID] = p.now.Add(rivalHoldBase).Truncate(time.Second)
		}
	}
}

// isRival reports whether a waiting job must be held during a recipient's hand-over. It must if it could take the
// same GPUs, or shares the recipient's queue where that is StrictFIFO or dispatches by MultiKueue. A job that
// outranks the recipient is never held.
func (p *round) isRival(w *object.Workload, to recipient) bool {
	if p.fleet.Outranks(w, to.job) {
		return false
	}
	if q := p.fleet.Queue(w); q != nil && q == p.fleet.Queue(to.job) && (q.StrictFIFO() || q.Workers != nil) {
		return true
	}
	return p.fleet.Fit(w).CompetesFor(to.option.Flavor, to.nodes)
}

// withRivalsOut returns the recipients for which the GPUs may be freed now, since their rivals have been held for
// rivalsOutAfter. rivals is the number of jobs that are held; with none there is no wait. It also begins the try of
// each new recipient.
func (p *round) withRivalsOut(recipients []recipient, rivals int) []recipient {
	return slices.DeleteFunc(slices.Clone(recipients), func(to recipient) bool {
		if p.attempts[to.job.UID] == nil {
			p.attempts[to.job.UID] = new(attempt)
		}
		a := p.attempts[to.job.UID]
		if a.rivalsHeldAt.IsZero() {
			a.rivalsHeldAt = time.Now()
		}
		// True drops the recipient for now, since Kueue may still be trying its rivals.
		return rivals > 0 && a.clearedAt.IsZero() && p.now.Sub(a.rivalsHeldAt) < rivalsOutAfter
	})
}

// requeueRecipients has Kueue try each recipient at once, in the first round in which its GPUs are free. Kueue would
// otherwise take a second, in which a new job could take the GPUs.
func (p *round) requeueRecipients(ctx context.Context, recipients []recipient) error {
	fresh := slices.DeleteFunc(slices.Clone(recipients), func(to recipient) bool {
		return !p.attempts[to.job.UID].clearedAt.IsZero()
	})
	for _, to := range fresh {
		p.attempts[to.job.UID].clearedAt = time.Now()
		p.Log.Info("handing over",
			"workload", workloadName(to.job), "flavor", to.option.Flavor.Name, "nodes", to.nodes, "rent", to.reservation == nil)
	}
	return inParallel(fresh, func(to recipient) error { return p.requeueNow(ctx, to.job) })
}

// requeueNow puts a waiting Workload among those that Kueue is about to try, by writing the end of a delay.
func (p *round) requeueNow(ctx context.Context, w *object.Workload) error {
	return p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error {
		if !p.onlyLacksGPUs(e.Workload) || !lever.Delayable(e.Workload, time.Now()) {
			return nil
		}
		// For the zero delay the last argument, whether the queue is StrictFIFO, plays no part.
		return e.SetDelay(ctx, lever.Delay{}, false)
	})
}
