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
func (p *Policy) Preempts() bool { return len(p.preempting) > 0 }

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
	return cmp.Or(stopMethodOf(mode), stopMethodOf(p.mode))
}

func (p *Policy) qosStopMethod(name string) string {
	return p.effectiveStopMethod(p.qos[name].PreemptMode)
}

func (p *Policy) partitionStopMethod(name string) string {
	return p.effectiveStopMethod(p.partitions[name].PreemptMode)
}

// stopMethod returns how a preemption would stop a running job, or "" if the job is never preempted.
func (p *Policy) stopMethod(job *record.Job) string {
	switch {
	case p.preemptType == byQOS:
		return p.qosStopMethod(job.QOS)
	case p.preemptType == byPartition && len(job.Partitions) > 0:
		return p.partitionStopMethod(job.Partitions[0])
	}
	return ""
}

// qosOf returns a job's QOS. From 24.11 a waiting job may have several.
func qosOf(job *record.Job) []string { return strings.Split(job.QOS, ",") }

// preemptsWithin reports whether the jobs of a QOS preempt each other by priority, which is PreemptMode=WITHIN.
func (p *Policy) preemptsWithin(qos string) bool {
	return p.preemptType == byQOS && slices.Contains(slices.Concat(p.mode, p.qos[qos].PreemptMode), "WITHIN")
}

// hasPriorityMode reports whether the cluster, a QOS or a partition has PreemptMode=PRIORITY.
func (p *Policy) hasPriorityMode() bool {
	has := func(mode []string) bool { return slices.Contains(mode, "PRIORITY") }
	return p.preemptType != "" && (has(p.mode) ||
		slices.ContainsFunc(p.QOS, func(q record.QOS) bool { return has(q.PreemptMode) }) ||
		slices.ContainsFunc(p.Partitions, func(partition record.Partition) bool { return has(partition.PreemptMode) }))
}

// MayPreempt reports whether the rules let a job preempt some other job, whether or not such a job runs now.
func (p *Policy) MayPreempt(job *record.Job) bool {
	names := job.Partitions
	if p.preemptType == byQOS {
		names = qosOf(job)
	}
	return slices.ContainsFunc(names, func(name string) bool { return p.preempting[name] })
}

// isPreemptible reports whether the rules let some other job preempt this one.
func (p *Policy) isPreemptible(job *record.Job) bool {
	if p.preemptType == byQOS {
		return slices.ContainsFunc(qosOf(job), func(name string) bool {
			return p.qosStopMethod(name) != "" && (p.preemptsWithin(name) || p.preemptorsOf(name) != nil)
		})
	}
	return slices.ContainsFunc(job.Partitions, func(name string) bool {
		return p.partitionStopMethod(name) != "" && slices.ContainsFunc(p.Partitions, func(upper record.Partition) bool {
			return p.preempting[upper.Name] && upper.Tier > p.partitions[name].Tier
		})
	})
}

// preemptorsOf returns the other QOS whose jobs may preempt those of a QOS.
func (p *Policy) preemptorsOf(qos string) (names []string) {
	for _, q := range p.QOS {
		if q.Name != qos && slices.Contains(q.Preempt, qos) {
			names = append(names, q.Name)
		}
	}
	return names
}

// tier returns the highest PriorityTier of a job's partitions.
func (p *Policy) tier(job *record.Job) (tier int) {
	for _, name := range job.Partitions {
		tier = max(tier, p.partitions[name].Tier)
	}
	return tier
}

// outranks reports whether a job's QOS or tier lets it preempt the victim, leaving aside the two jobs' priorities.
func (p *Policy) outranks(job, victim *record.Job) bool {
	if p.preemptType == byPartition {
		return p.tier(job) > p.tier(victim)
	}
	return slices.ContainsFunc(qosOf(job), func(name string) bool {
		return name == victim.QOS && p.preemptsWithin(name) || slices.Contains(p.qos[name].Preempt, victim.QOS)
	})
}

// yieldsGPUs reports whether preempting a running job would free its GPUs. A suspended job keeps them, and a job
// above min_exempt_priority is not preempted.
func (p *Policy) yieldsGPUs(job *record.Job) bool {
	stop := p.stopMethod(job)
	return stop != "" && stop != "SUSPEND" && (!p.exemptAbove.Set || job.Priority <= p.exemptAbove.Value)
}

// Preemptible says from when a running job may be preempted, with how much grace time, and whether it is then
// cancelled. The result is the zero value if no preemption would free the job's GPUs.
func (p *Policy) Preemptible(job *record.Job) model.Preemptible {
	if !p.isPreemptible(job) || !p.yieldsGPUs(job) {
		return model.Preemptible{}
	}
	result := model.Preemptible{Grace: p.graceTime(job), Cancels: p.stopMethod(job) == "CANCEL" || !job.Requeueable}
	// exempt is the seconds after its start for which a job is safe from preemption. The first setting that is set
	// counts.
	exempt := cmp.Or(
		p.qos[p.partitionOf(job).QOS].ExemptTime,
		p.qos[job.QOS].ExemptTime,
		record.ParseSeconds(p.Settings["PreemptExemptTime"]),
	)
	// Slurm's own figure, job.Preemptable, is used where Slurm gives one.
	if from := cmp.Or(job.Preemptable, job.Started.Add(time.Duration(exempt.Value)*time.Second)); from.After(job.Started) {
		result.From = from
	}
	return result
}

// partitionOf returns the one partition that a started job has.
func (p *Policy) partitionOf(job *record.Job) record.Partition {
	return p.partitions[strings.Join(job.Partitions, ",")]
}

// graceTime returns how long a job may run on after Slurm has picked it as a victim.
func (p *Policy) graceTime(job *record.Job) time.Duration {
	if p.preemptType == byQOS {
		return time.Duration(p.qos[job.QOS].GraceTime) * time.Second
	}
	return time.Duration(p.partitionOf(job).GraceTime) * time.Second
}
