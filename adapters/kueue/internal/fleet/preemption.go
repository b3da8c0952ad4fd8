package fleet

import (
	"slices"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Kueue preempts with no warning, and whether or not a job has checkpoints. So nothing is done that
// could make it preempt a job which it would otherwise have left running.

func (q *Queue) policies() []string {
	p := q.Spec.Preemption
	policies := []string{p.WithinClusterQueue}
	if q.parent != nil {
		policies = append(policies, p.ReclaimWithinCohort)
	}
	return slices.DeleteFunc(policies, never)
}

func never(policy string) bool { return policy == "" || policy == "Never" }

// takesPlaceholders reports whether a Workload of the highest priority can wait in the queue for a
// flavor, and then hold it, with no effect beyond that. It can make the queue borrow, and another that
// reclaims would then evict the queue's jobs and not the placeholder.
func (q *Queue) takesPlaceholders(flavor *Flavor) bool {
	return !q.Strict() && len(q.policies()) == 0 && !q.root().reclaimed && !q.Checked(flavor.Name) && q.Workers == nil
}

// BoostObjection says why a Workload's priority must stay, if it must.
func (f *Fleet) BoostObjection(w *object.Workload) string {
	q := f.Queue(w)
	switch {
	case q == nil:
		return "it has no ClusterQueue"
	case q.Workers != nil && !w.HasWorkloadClass():
		return "it has no WorkloadPriorityClass, so MultiKueue would stop it once its priority is set back"
	}
	for _, q := range f.queuesOf(w) {
		if slices.ContainsFunc(q.policies(), func(policy string) bool { return policy != "Any" }) {
			return "ClusterQueue " + q.Name + " preempts by priority, so a boost could evict other jobs"
		}
	}
	return ""
}

// MayEvict reports whether a Workload could preempt another, if it came later or had fewer flavors to choose from.
// Its priority is no comfort, since a job with a lower one may be submitted at any time.
func (f *Fleet) MayEvict(w *object.Workload) bool {
	return slices.ContainsFunc(f.queuesOf(w), func(q *Queue) bool { return len(q.policies()) > 0 })
}

// queuesOf returns a Workload's queue, and those that it would have on workers.
func (f *Fleet) queuesOf(w *object.Workload) (queues []*Queue) {
	home := f.Queue(w)
	if home == nil {
		return nil
	}
	for _, name := range home.Workers {
		if s := f.worker(name); s != nil {
			if q, _ := s.entry(w.Namespace, w.Spec.QueueName); q != nil {
				queues = append(queues, q)
			}
		}
	}
	return append(queues, home)
}

// HoldObjection says why a waiting Workload must not be kept out of the queue, if it must not.
func (f *Fleet) HoldObjection(w *object.Workload) string {
	switch room := w.Record.Room; {
	case f.MayEvict(w):
		return "on its return it could preempt a job that has started meanwhile"
	case w.Is(object.Evicted) && w.Condition(object.Evicted).Message == object.PausedMessage: // It has no place to lose.
	case room != nil && !f.KeepsRoom(w, room.Nodes):
		return "its queue can keep no room for it, so it would lose its place"
	}
	return ""
}

// KeepsRoom reports whether placeholders can cover nodes for a Workload.
func (f *Fleet) KeepsRoom(w *object.Workload, nodes []string) bool {
	option, ok := f.Fit(w).On(nodes)
	return ok && option.Queue == f.Queue(w) && option.Queue.takesPlaceholders(option.Flavor)
}

// cannot lists the levers that a job does not have.
func (f *Fleet) cannot(j *Job) (kinds []model.ActionKind) {
	w := j.Workload
	add := func(kind model.ActionKind, barred bool) {
		if barred {
			kinds = append(kinds, kind)
		}
	}
	// Kueue has chosen for one that waits for its admission checks.
	chosen := j.Phase == model.PhaseWaiting && w.Is(object.QuotaReserved)
	rents := slices.ContainsFunc(j.fit.Options, func(o Option) bool { return o.Flavor.Rented })
	add(model.ActionPriority, chosen || f.BoostObjection(w) != "")
	add(model.ActionStartTime, chosen || f.HoldObjection(w) != "")
	add(model.ActionReservation, chosen)
	add(model.ActionPlacement, chosen || f.MayEvict(w) || !rents && !j.fit.steerable)
	add(model.ActionPause, !Checkpoints(j.Tags) || f.MayEvict(w))
	return kinds
}

// QueueNotes says, of each ClusterQueue with GPUs, what its settings keep steering from.
func (f *Fleet) QueueNotes() (notes []string) {
	for _, read := range f.home.Queues {
		switch q := f.home.queues[read.Name]; {
		case len(q.flavors) == 0:
		case len(q.policies()) > 0:
			notes = append(notes, q.name+" preempts, so no room is kept there, and its jobs are not held, paused, pinned or rented for")
		case q.root().reclaimed:
			notes = append(notes, q.name+" shares a Cohort with a queue that reclaims, so no room is kept there")
		case slices.ContainsFunc(q.flavors, func(flavor *Flavor) bool { return !flavor.Rented && !q.takesPlaceholders(flavor) }):
			notes = append(notes, q.name+" is StrictFIFO or has admission checks, so no room is kept there")
		}
	}
	return notes
}
