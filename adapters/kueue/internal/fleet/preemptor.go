package fleet

import (
	"slices"

	"dayahead/adapters/kueue/internal/object"
)

// preemptor is a waiting job that looks for victims on one flavor, by Kueue's rules.
type preemptor struct {
	*Job
	queue  *Queue
	flavor *Flavor
	// usage is the preemptor's own copy. Each victim in another queue is taken off it.
	usage Usage
}

// victims picks from a flavor's running jobs, and returns them in Kueue's order:
//  1. the jobs of other queues, to whose quota the preemptor has the better claim;
//  2. the jobs of other queues that the preemptor may evict for other reasons;
//  3. the jobs of its own queue.
//
// Each group keeps the order of running.
func (p *preemptor) victims(running []evictable) []evictable {
	policies := p.queue.Spec.Preemption
	entitled := p.entitledAt()
	if !p.mayPreempt(entitled) {
		return nil
	}
	var own []evictable
	ownGPUs := 0
	for _, victim := range running {
		if victim.queue == p.queue && p.permittedBy(policies.WithinClusterQueue, victim) {
			own = append(own, victim)
			ownGPUs += victim.gpus
		}
	}
	// A job that gets within the nominal quota by evicting in its own queue may reclaim the rest.
	needNotBorrow := p.usage[claim{p.queue.account, p.flavor}]-ownGPUs+p.GPUs <= p.queue.quota(p.flavor).nominal

	var byClaim, others []evictable
	for _, victim := range running {
		if victim.queue == p.queue || victim.queue.root() != p.queue.root() || !p.permittedBy(policies.ReclaimWithinCohort, victim) {
			continue
		}
		switch {
		case entitled != nil && !entitled.contains(victim.queue.account):
			byClaim = append(byClaim, victim)
		case needNotBorrow || p.mayBorrowAgainst(victim):
			others = append(others, victim)
		}
	}
	return append(p.whileBorrowing(slices.Concat(byClaim, others)), own...)
}

// entitledAt returns the preemptor's queue, or else the lowest Cohort above it, whose own quota has room for the job.
// The job has the better claim against all that borrow from outside that account. It returns nil if there is none.
func (p *preemptor) entitledAt() *account {
	gpus := p.GPUs
	for a := p.queue.account; a.parent != nil; a = a.parent {
		drawn := a.drawn(p.flavor, p.usage)
		if drawn+gpus <= a.pooled(p.flavor) {
			return a
		}
		// Quota that an account does not lend upwards is not counted above it.
		gpus = max(0, gpus-max(0, a.kept(p.flavor)-drawn))
	}
	return nil
}

// mayPreempt is false for a job that is larger than its queue's nominal quota, and has no leave to preempt while it borrows.
func (p *preemptor) mayPreempt(entitled *account) bool {
	// With quota to spare, a job may still preempt for nodes that suit its topology.
	hasQuota := p.queue.free(p.flavor, p.usage) >= p.GPUs
	return hasQuota || entitled != nil || p.GPUs <= p.queue.quota(p.flavor).nominal || !never(p.queue.Spec.Preemption.BorrowWithinCohort.Policy)
}

func (p *preemptor) permittedBy(policy string, victim evictable) bool {
	mine, theirs := p.Workload.Spec.Priority, victim.Workload.Spec.Priority
	switch policy {
	case object.PreemptAny:
		return true
	case object.PreemptLower:
		return theirs < mine
	case object.PreemptLowerOrNewerEqual:
		return theirs < mine || theirs == mine && victim.Workload.Queued().After(p.Workload.Queued())
	}
	return false
}

// mayBorrowAgainst follows borrowWithinCohort.
func (p *preemptor) mayBorrowAgainst(victim evictable) bool {
	rule := p.queue.Spec.Preemption.BorrowWithinCohort
	belowThreshold := rule.MaxPriorityThreshold == nil || victim.Workload.Spec.Priority <= *rule.MaxPriorityThreshold
	return belowThreshold && p.permittedBy(rule.Policy, victim)
}

// whileBorrowing keeps each candidate whose queue still borrows once the candidates before it are gone.
func (p *preemptor) whileBorrowing(candidates []evictable) (victims []evictable) {
	for _, victim := range candidates {
		if p.borrowsFromUs(victim.queue) {
			victims = append(victims, victim)
			p.usage[claim{victim.queue.account, p.flavor}] -= victim.gpus
		}
	}
	return victims
}

// borrowsFromUs reports whether a queue is over its quota, and so is each Cohort above it that the preemptor is not in.
func (p *preemptor) borrowsFromUs(q *Queue) bool {
	for a := q.account; !a.contains(p.queue.account); a = a.parent {
		if a.drawn(p.flavor, p.usage) <= a.pooled(p.flavor) {
			return false
		}
	}
	return true
}
