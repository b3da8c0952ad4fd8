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
var Levers = []model.ActionKind{
	model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement, model.ActionPause,
}

// Refuse says why a lever is not safe for a job. It returns nil if the lever is safe. For headroom, job is nil.
func (p *Policy) Refuse(kind model.ActionKind, job *record.Job) *Refusal {
	// Doubt is set if a setting of the cluster is unknown to Dayahead or could not be read. No lever is safe then.
	if p.Doubt != nil {
		return p.Doubt
	}
	var refusal *Refusal
	switch kind {
	case model.ActionPriority:
		refusal = p.refuseBoost(job)
	case model.ActionStartTime:
		refusal = p.refuseHold(job)
	case model.ActionReservation, model.ActionHeadroom:
		refusal = p.refuseReservation()
	case model.ActionPlacement:
		refusal = p.refusePlacement(job)
	case model.ActionPause:
		return p.refusePause(job) // A pause leaves nothing in force, and so needs no dead-man switch.
	default:
		return &Refusal{Why: "the cluster has no such action"}
	}
	// These levers stay in force, so they are also refused where no dead-man switch can be submitted.
	return cmp.Or(refusal, p.noSwitch)
}

// refuseBoost allows a boost only where a job's priority does nothing but order the queue.
func (p *Policy) refuseBoost(job *record.Job) *Refusal {
	plugin := p.Settings["PriorityType"]
	if p.Settings != nil && plugin != "priority/multifactor" && plugin != "priority/basic" {
		return &Refusal{"Dayahead does not know what a boost does under PriorityType=" + plugin, "use priority/multifactor"}
	}
	if p.exemptAbove.Set && p.mayBePreempted(job) {
		return &Refusal{Why: "under min_exempt_priority, a boost could exempt a job from preemption, and another would be preempted in its place"}
	}
	if setting := p.priorityPreemptMode(job); setting != "" {
		return &Refusal{Why: "under PreemptMode=" + setting + " a job's priority decides whom it preempts, so a boost could kill jobs"}
	}
	return nil
}

// priorityPreemptMode returns the PreemptMode under which a job's priority decides whom it may preempt: PRIORITY or
// WITHIN. It returns "" if priority has no bearing on that.
func (p *Policy) priorityPreemptMode(job *record.Job) string {
	switch {
	case p.byPriority:
		return "PRIORITY"
	case slices.ContainsFunc(qosOf(job), p.preemptsWithin):
		return "WITHIN"
	}
	return ""
}

// refuseHold allows a hold only where a start time costs the job no age, and the job preempts nobody once it may
// start. A job's age is the waiting time for which Slurm gives it priority.
func (p *Policy) refuseHold(job *record.Job) *Refusal {
	if p.updatesMayEraseAge() {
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

// updatesMayEraseAge reports whether an update can cost a job the priority that it has gained by age. When Slurm
// enforces limits, it counts the jobs that accrue age, and restarts a job's age whenever it takes the job off that
// count. ACCRUE_ALWAYS turns the count off.
func (p *Policy) updatesMayEraseAge() bool {
	return p.EnforcesLimits() && p.priorityWeight("PriorityWeightAge") > 0 &&
		!slices.Contains(p.settingWords("PriorityFlags"), "ACCRUE_ALWAYS")
}

// mayLimitAccrual reports whether a QOS or an association limits the jobs that accrue age. It is also true if either
// list could not be read.
func (p *Policy) mayLimitAccrual() bool {
	return p.ErrQOS != nil || p.ErrAssociations != nil ||
		slices.ContainsFunc(p.QOS, func(q record.QOS) bool { return q.LimitsAccrual }) ||
		slices.ContainsFunc(p.Associations, func(a record.Association) bool { return a.LimitsAccrual })
}

// refuseReservation allows a reservation or headroom only on a cluster where no job preempts.
func (p *Policy) refuseReservation() *Refusal {
	if p.Preempts() {
		return p.unlessAccepted(fmt.Sprintf("under PreemptType=%s, a job that finds the free nodes reserved preempts a running job instead",
			p.preemptType))
	}
	return nil
}

// refusePlacement allows a placement only for a job that keeps its age and preempts nobody. [Policy.MayMove] says
// which partitions the job may be given.
func (p *Policy) refusePlacement(job *record.Job) *Refusal {
	if p.updatesMayEraseAge() && p.mayLimitAccrual() {
		return &Refusal{Why: "under a limit such as MaxJobsAccrue, a change of partition erases a job's age, and nothing restores it"}
	}
	if p.MayPreempt(job) {
		return p.unlessAccepted("a job that is kept off some nodes could preempt on the others")
	}
	return nil
}

// refusePause allows a pause only where a requeue changes nothing about whom the job may preempt. The planner judges
// whether the job would preempt one of the jobs that run now, by the lists of [Victims].
func (p *Policy) refusePause(job *record.Job) *Refusal {
	if setting := p.priorityPreemptMode(job); setting != "" {
		return p.unlessAccepted("under PreemptMode=" + setting + ", a paused job could preempt others by its new priority")
	}
	return nil
}

// unlessAccepted refuses a lever that could lead to a preemption, unless the site has accepted that risk.
func (p *Policy) unlessAccepted(why string) *Refusal {
	if p.AcceptPreemptions {
		return nil
	}
	return &Refusal{why, "slurm.accept_preemptions allows it"}
}

// MayMove reports whether a job may be given a partition that is not one of its own. Slurm lets an operator set any
// partition, even one in which the job could never start. So MayMove refuses a partition that:
//   - is restricted to some groups, to root or to jobs in a reservation,
//   - gives each job whole blocks, and so would keep GPUs idle,
//   - denies some accounts, since the job's account may lie below one of them,
//   - has a QOS whose limits would not let the job run,
//   - would lift the job to a higher tier,
//   - would newly let the job preempt, or
//   - would let it be preempted, unless one of its own partitions does so in the same way, such as by a requeue.
func (p *Policy) MayMove(job *record.Job, partition string) bool {
	to := p.partitionByName[partition]
	// A job from another cluster of a federation may have no partition here, and so no tier to compare.
	isHere := slices.ContainsFunc(job.Partitions, func(name string) bool { return p.partitionByName[name].Name != "" })
	switch {
	case to.IsRestricted(), to.WholeBlocks, len(to.DenyAccounts) > 0, !allowsJob(p.qosByName[to.QOS], job.Limit, true /* hasGPU */):
		return false
	case isHere && to.Tier > p.tier(job):
		return false
	case p.preemptType != byPartition:
		return true
	case p.preemptors[partition] && !p.MayPreempt(job):
		return false
	}
	isPreemptedAlike := func(own string) bool {
		return p.preemptees[own] && p.partitionStopMethod(own) == p.partitionStopMethod(partition)
	}
	return !p.preemptees[partition] || slices.ContainsFunc(job.Partitions, isPreemptedAlike)
}

// allowsJob reports whether the limits of a QOS let a job with this time limit, in minutes, run. Of a job's size,
// only whether it has a GPU is known here. So the only minimum that it can be known to meet is one GPU.
func allowsJob(q record.QOS, limit record.Number, hasGPU bool) bool {
	allowsNoJobs := func(c record.Cap) bool { return c.Jobs.Set && c.Jobs.Value == 0 }
	longEnough := !q.MaxWall.Set || !limit.Infinite && q.MaxWall.Value >= limit.Value
	meetsMinimum := q.MinTRES == "" || hasGPU && q.MinTRES == "gres/gpu=1"
	return longEnough && meetsMinimum && !q.RequiresReservation &&
		!allowsNoJobs(q.Group) && !allowsNoJobs(q.User) && !allowsNoJobs(q.Account)
}

// RefuseTransfer says why a job must not be sent to this cluster from another of its federation. It returns nil if
// the job may be sent.
func (p *Policy) RefuseTransfer(job *record.Job) *Refusal {
	if p.mayBePreempted(job) {
		return &Refusal{Why: "it could be preempted there"}
	}
	return cmp.Or(p.Doubt, p.refusePlacement(job))
}

// SampleJobs returns a made-up job for each QOS, if the cluster preempts by QOS, or else for each partition. The
// map's key is the name of the QOS or partition, and noun is "QOS" or "partition". The doctor command asks
// [Policy.Refuse] about each sample.
func (p *Policy) SampleJobs() (noun string, jobs map[string]*record.Job) {
	jobs = map[string]*record.Job{}
	if p.preemptType == byQOS && len(p.QOS) > 0 {
		for name := range p.qosByName {
			jobs[name] = &record.Job{QOS: name}
		}
		return "QOS", jobs
	}
	for name := range p.partitionByName {
		jobs[name] = &record.Job{Partitions: []string{name}}
	}
	return "partition", jobs
}
