package policy

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// Refusal says why a lever is not safe, and what the site could change.
type Refusal struct{ Why, Remedy string }

func (r *Refusal) Error() string { return r.Why }

// Levers are the kinds of action that Slurm has for a job.
var Levers = []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement, model.ActionPause}

// Refuse says why a lever is not safe for a job. It returns nil if it is. Headroom is for no job.
func (p *Policy) Refuse(kind model.ActionKind, job *record.Job) *Refusal {
	if p.Doubt != nil {
		return p.Doubt
	}
	var own *Refusal
	switch kind {
	case model.ActionPriority:
		own = p.boost(job)
	case model.ActionStartTime:
		own = p.hold(job)
	case model.ActionReservation, model.ActionHeadroom:
		own = p.keepNodes()
	case model.ActionPlacement:
		own = p.place(job)
	case model.ActionPause:
		return p.pause(job) // It leaves nothing in force, and so needs no dead-man switch.
	default:
		return &Refusal{Why: "the cluster has no such action"}
	}
	return cmp.Or(own, p.noSwitch)
}

// boost is safe where a job's priority only orders the queue.
func (p *Policy) boost(job *record.Job) *Refusal {
	if plugin := p.Settings["PriorityType"]; p.Settings != nil && plugin != "priority/multifactor" && plugin != "priority/basic" {
		return &Refusal{"Dayahead does not know what a boost does under PriorityType=" + plugin, "use priority/multifactor"}
	}
	if p.exemptAbove.Set && p.isPreemptible(job) {
		return &Refusal{Why: "under min_exempt_priority, a boost could exempt a job from preemption, and another would be preempted in its place"}
	}
	if setting := p.priorityDecides(job); setting != "" {
		return &Refusal{Why: "under PreemptMode=" + setting + " a job's priority decides whom it preempts, so a boost could kill jobs"}
	}
	return nil
}

// priorityDecides names the PreemptMode under which a job's priority bears on preemption, or returns "".
func (p *Policy) priorityDecides(job *record.Job) string {
	switch {
	case p.byPriority:
		return "PRIORITY"
	case slices.ContainsFunc(qosOf(job), p.isWithin):
		return "WITHIN"
	}
	return ""
}

// hold is safe where a start time costs the job no age, and the job preempts nobody when it is free again.
func (p *Policy) hold(job *record.Job) *Refusal {
	if p.countsAccrual() {
		return &Refusal{
			"under AccountingStorageEnforce=limits a start time erases a job's age, and nothing restores it",
			"PriorityFlags=ACCRUE_ALWAYS keeps the age, but turns off the limits on accruing jobs",
		}
	}
	if p.MayPreempt(job) {
		return p.unlessAccepted("a job that was held back could then preempt one that started in its place")
	}
	return nil
}

// countsAccrual reports whether age counts, and Slurm starts it anew whenever it takes a job off its count of accruing jobs.
func (p *Policy) countsAccrual() bool {
	return p.EnforcesLimits() && p.weight("PriorityWeightAge") > 0 && !slices.Contains(p.list("PriorityFlags"), "ACCRUE_ALWAYS")
}

// mayLimitAccrual reports whether a QOS or an association limits the jobs that accrue age, or that is not known.
func (p *Policy) mayLimitAccrual() bool {
	return p.ErrQOS != nil || p.ErrAssociations != nil ||
		slices.ContainsFunc(p.QOS, func(q record.QOS) bool { return q.LimitsAccrual }) ||
		slices.ContainsFunc(p.Associations, func(a record.Association) bool { return a.LimitsAccrual })
}

// keepNodes is safe where no job preempts.
func (p *Policy) keepNodes() *Refusal {
	if p.Preempts() {
		return p.unlessAccepted(fmt.Sprintf("under PreemptType=%s, a job that finds the free nodes reserved preempts a running job instead", p.preemptType))
	}
	return nil
}

// place is safe for a job that keeps its age and preempts nobody. [Policy.MayMove] says which partitions it may be given.
func (p *Policy) place(job *record.Job) *Refusal {
	if p.countsAccrual() && p.mayLimitAccrual() {
		return &Refusal{Why: "under a limit such as MaxJobsAccrue, a change of partition erases a job's age, and nothing restores it"}
	}
	if p.MayPreempt(job) {
		return p.unlessAccepted("a job that is kept off some nodes could preempt on the others")
	}
	return nil
}

// pause is safe where a requeue changes nothing about whom the job may preempt. Whether it would
// preempt one of the jobs that run now is for the planner to judge, by [Victims].
func (p *Policy) pause(job *record.Job) *Refusal {
	if setting := p.priorityDecides(job); setting != "" {
		return p.unlessAccepted("under PreemptMode=" + setting + ", a paused job could preempt others by its new priority")
	}
	return nil
}

func (p *Policy) unlessAccepted(why string) *Refusal {
	if p.AcceptPreemptions {
		return nil
	}
	return &Refusal{why, "slurm.accept_preemptions allows it"}
}

// MayMove reports whether a job may be given a partition that is not one of its own. Slurm takes any from an
// operator, even one in which the job could never start. The partition must not lift the job to a higher tier,
// nor let it preempt or be preempted where it could not before.
func (p *Policy) MayMove(job *record.Job, partition string) bool {
	to := p.partitions[partition]
	moved := &record.Job{QOS: job.QOS, Partitions: []string{partition}}
	isHere := slices.ContainsFunc(job.Partitions, func(name string) bool { return p.partitions[name].Name != "" })
	switch {
	case to.Restricted, isHere && to.Tier > p.tier(job):
		return false
	case p.MayPreempt(moved) && !p.MayPreempt(job):
		return false
	}
	return !p.isPreemptible(moved) || p.isPreemptible(job)
}

// Receive says why a job must not be sent to this cluster from another of its federation. It returns nil if it may be.
func (p *Policy) Receive(job *record.Job) *Refusal {
	if p.isPreemptible(job) {
		return &Refusal{Why: "it could be preempted there"}
	}
	return cmp.Or(p.Doubt, p.place(job))
}

// Samples returns a job for each QOS or partition that the levers tell apart, by its name, and which of the two those are.
func (p *Policy) Samples() (noun string, jobs map[string]*record.Job) {
	jobs = map[string]*record.Job{}
	if p.preemptType == byQOS && len(p.QOS) > 0 {
		for name := range p.qos {
			jobs[name] = &record.Job{QOS: name}
		}
		return "QOS", jobs
	}
	for name := range p.partitions {
		jobs[name] = &record.Job{Partitions: []string{name}}
	}
	return "partition", jobs
}
