package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// Preempts reports whether any job of the cluster may preempt another.
func (p *Policy) Preempts() bool { return len(p.preemptors) > 0 }

// stopMethodOf returns how a PreemptMode stops a victim: CANCEL, REQUEUE or SUSPEND. It returns "" if the mode
// names none of them.
func stopMethodOf(mode []string) string {
	for _, word := range mode {
		if word == "CANCEL" || word == "REQUEUE" || word == "SUSPEND" {
			return word
		}
	}
	return ""
}

// effectiveStopMethod returns how victims are stopped in a QOS or a partition that has this PreemptMode. If the mode
// names no method, the cluster's PreemptMode counts. It returns "" for the mode OFF.
func (p *Policy) effectiveStopMethod(mode []string) string {
	if slices.Contains(mode, "OFF") {
		return ""
	}
	return cmp.Or(stopMethodOf(mode), stopMethodOf(p.clusterMode))
}

func (p *Policy) qosStopMethod(name string) string {
	return p.effectiveStopMethod(p.qosByName[name].PreemptMode)
}

func (p *Policy) partitionStopMethod(name string) string {
	return p.effectiveStopMethod(p.partitionByName[name].PreemptMode)
}

// stopMethod returns how a preemption would stop a running job, or "" if the job is never preempted.
func (p *Policy) stopMethod(job *record.Job) string {
	switch p.preemptType {
	case byQOS:
		return p.qosStopMethod(job.QOS)
	case byPartition:
		return p.partitionStopMethod(p.partitionOf(job).Name)
	}
	return ""
}

// qosOf returns a job's QOS. From 24.11 a waiting job may have several.
func qosOf(job *record.Job) []string { return strings.Split(job.QOS, ",") }

// preemptsWithin reports whether the jobs of a QOS preempt each other by priority, which is PreemptMode=WITHIN.
func (p *Policy) preemptsWithin(qos string) bool {
	return p.preemptType == byQOS && slices.Contains(slices.Concat(p.clusterMode, p.qosByName[qos].PreemptMode), "WITHIN")
}

// hasPriorityMode reports whether the cluster, a QOS or a partition has PreemptMode=PRIORITY, under which a job
// preempts only those of a lower priority.
func (p *Policy) hasPriorityMode() bool {
	has := func(mode []string) bool { return slices.Contains(mode, "PRIORITY") }
	return p.preemptType != "" && (has(p.clusterMode) ||
		slices.ContainsFunc(p.QOS, func(q record.QOS) bool { return has(q.PreemptMode) }) ||
		slices.ContainsFunc(p.Partitions, func(partition record.Partition) bool { return has(partition.PreemptMode) }))
}

// MayPreempt reports whether the rules let a job preempt some other job, whether or not such a job runs now.
func (p *Policy) MayPreempt(job *record.Job) bool { return p.isAmong(job, p.preemptors) }

// mayBePreempted reports whether the rules let some other job preempt this one.
func (p *Policy) mayBePreempted(job *record.Job) bool { return p.isAmong(job, p.preemptees) }

// isAmong reports whether names has one of the job's QOS, if the cluster preempts by QOS, or else one of its partitions.
func (p *Policy) isAmong(job *record.Job, names map[string]bool) bool {
	own := job.Partitions
	if p.preemptType == byQOS {
		own = qosOf(job)
	}
	return slices.ContainsFunc(own, func(name string) bool { return names[name] })
}

// tier returns the highest PriorityTier of a job's partitions.
func (p *Policy) tier(job *record.Job) (tier int) {
	for _, name := range job.Partitions {
		tier = max(tier, p.partitionByName[name].Tier)
	}
	return tier
}

// rulesLetPreempt reports whether a job's QOS or partitions let it preempt a running job, leaving aside the two jobs'
// priorities. A partition counts only if it has a higher tier and one of victimHosts, the hosts that the victim runs on.
func (p *Policy) rulesLetPreempt(job, victim *record.Job, victimHosts map[string]bool) bool {
	if p.preemptType == byPartition {
		return slices.ContainsFunc(job.Partitions, func(name string) bool {
			return p.partitionByName[name].Tier > p.tier(victim) && shareHosts(victimHosts, p.hostsByPartition[name])
		})
	}
	return slices.ContainsFunc(qosOf(job), func(name string) bool {
		return name == victim.QOS && p.preemptsWithin(name) || slices.Contains(p.qosByName[name].Preempt, victim.QOS)
	})
}

// isPossibleVictim reports whether a running job can be preempted at all. One above min_exempt_priority cannot.
func (p *Policy) isPossibleVictim(job *record.Job) bool {
	isExempt := p.exemptAbove.Set && job.Priority > p.exemptAbove.Value
	return p.mayBePreempted(job) && p.stopMethod(job) != "" && !isExempt
}

// PreemptionTerms says from when a running job may be preempted, with how much grace time, and how it is then stopped.
// The result is the zero value for a job that cannot be preempted.
func (p *Policy) PreemptionTerms(job *record.Job) model.Preemptible {
	if !p.isPossibleVictim(job) {
		return model.Preemptible{}
	}
	if p.stopMethod(job) == "SUSPEND" {
		return model.Preemptible{Suspends: true}
	}
	terms := model.Preemptible{Grace: p.graceTime(job), Cancels: p.stopMethod(job) == "CANCEL" || !job.Requeueable}
	// Slurm's own figure is used where Slurm gives one.
	from := cmp.Or(job.PreemptableFrom, job.Started.Add(p.exemptTime(job)))
	if from.After(job.Started) {
		terms.From = from
	}
	return terms
}

// exemptTime returns how long after its start a job is safe from preemption. The first of these that is set counts,
// even if it is 0: the partition's QOS, the job's QOS, the cluster's setting. If the job's QOS has the flag OverPartQOS,
// it comes first.
func (p *Policy) exemptTime(job *record.Job) time.Duration {
	first := p.qosByName[p.partitionOf(job).QOS]
	second := p.qosByName[job.QOS]
	if second.OverridesPartition {
		first, second = second, first
	}
	seconds := cmp.Or(first.ExemptTime, second.ExemptTime, record.ParseSeconds(p.Settings["PreemptExemptTime"]))
	return time.Duration(seconds.Value) * time.Second
}

// partitionOf returns the partition of a job that has started. Slurm shows only one for such a job.
func (p *Policy) partitionOf(job *record.Job) record.Partition {
	if len(job.Partitions) == 0 {
		return record.Partition{}
	}
	return p.partitionByName[job.Partitions[0]]
}

// graceTime returns how long a job may run on after Slurm has picked it as a victim.
func (p *Policy) graceTime(job *record.Job) time.Duration {
	if p.preemptType == byQOS {
		return time.Duration(p.qosByName[job.QOS].GraceTime) * time.Second
	}
	return time.Duration(p.partitionOf(job).GraceTime) * time.Second
}
