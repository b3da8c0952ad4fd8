package scheduler

import (
	"cmp"
	"slices"

	"dayahead/internal/scheduler/placement"
)

// eviction is a preemption under way. Nothing keeps what it frees for the job that it is for.
type eviction struct {
	victim, by *Job
	until      int64
}

// Victims returns how many jobs Kueue was evicting for a waiting job when it last tried the job.
func (j *Job) Victims() int { return j.victims }

func (k *Kueue) isEvicted(j *Job) bool {
	return slices.ContainsFunc(k.evictions, func(e eviction) bool { return e.victim == j })
}

// evict begins to evict those of a job's victims that are not on their way out already.
func (k *Kueue) evict(victims []*Job, by *Job) {
	by.victims = len(victims)
	before := len(k.evictions)
	for _, victim := range victims {
		if !k.isEvicted(victim) {
			k.evictions = append(k.evictions, eviction{victim, by, k.now + k.Rules.EvictionTime})
		}
	}
	if len(k.evictions) > before {
		by.preemptions++
	}
}

// endEvictions takes their quota and nodes from the victims whose time is up, and reports whether there were any.
func (k *Kueue) endEvictions() (ended bool) {
	for len(k.evictions) > 0 && k.evictions[0].until <= k.now {
		e := k.evictions[0]
		k.End(e.victim, k.now)
		k.listener.Preempted(e.victim, e.by)
		if e.by.wasOvertaken() {
			k.overtaken = append(k.overtaken, e.by)
		}
		ended = true
	}
	return ended
}

// wasOvertaken reports whether a job has had to preempt again, because other jobs took the GPUs that it had freed. On a
// real Kueue that is a race, which the job wins in the end. The model is deterministic, so the job would lose for
// ever. To prevent that, no other job of its Cohort is admitted while its victims leave, and it is then tried first.
func (j *Job) wasOvertaken() bool { return j.preemptions > 1 }

// waitsForOvertaken reports whether the victims of an overtaken job of the same Cohort are still leaving.
func (k *Kueue) waitsForOvertaken(j *Job) bool {
	return slices.ContainsFunc(k.evictions, func(e eviction) bool {
		return e.by != j && e.by.wasOvertaken() && e.by.Queue.root() == j.Queue.root()
	})
}

// admitOvertaken gives the first turn to the overtaken jobs whose victims have left.
func (k *Kueue) admitOvertaken() {
	for _, j := range k.overtaken {
		if j.isQueued && k.tryAdmit(j) {
			for _, l := range k.lines {
				l.jobs = withoutStarted(l.jobs, len(l.jobs))
			}
		}
	}
	k.overtaken = nil
}

// victimsOf returns the running jobs without which a job fits in a flavor, or none if the policies do not allow enough.
// As Kueue's classical preemption does, it takes candidates away until the job fits, and then gives back those whose end
// the job does not need after all.
func (k *Kueue) victimsOf(j *Job, flavor int) (needed []*Job) {
	var nodes []*placement.Node
	type lifted struct {
		*Job
		putBack func()
	}
	var victims []lifted
	lift := func(victim *Job) lifted {
		victim.countQuota(-1)
		putBack := victim.Lift()
		return lifted{victim, func() {
			putBack()
			victim.countQuota(1)
		}}
	}
	for _, candidate := range k.candidates(j, flavor) {
		// A queue loses jobs to others only while it borrows.
		if candidate.Queue != j.Queue && !candidate.Queue.borrows(flavor, 0) {
			continue
		}
		victims = append(victims, lift(candidate))
		k.Timeline.NewRound(k.now) // What did not fit before may fit now.
		if _, nodes = k.fit(j, flavor); nodes != nil && k.mayTakeFromOthers(j, flavor, victims[0].Job) {
			break
		}
		nodes = nil
	}
	stillFits := func() bool {
		return j.Queue.Available(flavor) >= j.GPUs() && k.mayTakeFromOthers(j, flavor, victims[0].Job) &&
			!slices.ContainsFunc(nodes, func(n *placement.Node) bool { return !j.HasRoomOn(n) })
	}
	var kept []lifted
	for _, victim := range slices.Backward(victims) {
		victim.putBack()
		if nodes != nil && !stillFits() {
			kept = append(kept, lift(victim.Job))
		}
	}
	for _, victim := range slices.Backward(kept) {
		victim.putBack()
		needed = append(needed, victim.Job)
	}
	return needed
}

// mayTakeFromOthers reports whether a job may be admitted at the cost of a victim. If that is of another queue, the job
// must stay within its nominal quota, unless the policy lets it preempt while it borrows.
func (k *Kueue) mayTakeFromOthers(j *Job, flavor int, victim *Job) bool {
	return victim.Queue == j.Queue || !j.Queue.borrows(flavor, j.GPUs()) || j.Queue.Borrow != Never
}

// candidates returns the running jobs of a flavor that a job may preempt: first those that are being evicted, then those
// of other queues that borrow, and then those of its own. Under fair sharing, the account that has used most
// loses its jobs first.
func (k *Kueue) candidates(j *Job, flavor int) []*Job {
	q := j.Queue
	if q.Within == Never && q.Reclaim == Never || j.GPUs() > q.Amounts[flavor].Nominal && q.Borrow == Never && q.Available(flavor) < j.GPUs() {
		return nil
	}
	k.Timeline.Effort += len(k.running)
	var own, others []*Job
	ownGPUs := 0
	for _, victim := range k.running {
		switch {
		case victim.flavor != flavor:
		case victim.Queue == q && q.Within.permits(j, victim):
			own = append(own, victim)
			ownGPUs += victim.gpus
		case victim.Queue != q && victim.Queue.borrows(flavor, 0) && q.Reclaim.permits(j, victim) && victim.Queue.root() == q.root():
			others = append(others, victim)
		}
	}
	if q.borrows(flavor, j.GPUs()-ownGPUs) {
		others = slices.DeleteFunc(others, func(victim *Job) bool { return !q.Borrow.permits(j, victim) })
	}
	for _, victim := range own {
		if victim.Account != nil {
			victim.Account.charge(0, k.now)
		}
	}
	slices.SortFunc(own, func(a, b *Job) int { return cmp.Or(cmp.Compare(b.load(), a.load()), victimOrder(a, b)) })
	slices.SortFunc(others, victimOrder)
	candidates := slices.Concat(others, own)
	evicted := slices.DeleteFunc(slices.Clone(candidates), func(victim *Job) bool { return !k.isEvicted(victim) })
	return append(evicted, slices.DeleteFunc(candidates, k.isEvicted)...)
}
