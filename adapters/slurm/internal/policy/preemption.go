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

// stopOf returns how a PreemptMode stops a victim: CANCEL, REQUEUE or SUSPEND. It is "" if it names none of them.
func stopOf(mode []string) string {
	for _, word := range mode {
		if word == "CANCEL" || word == "REQUEUE" || word == "SUSPEND" {
			return word
		}
	}
	return ""
}

// stopBy returns how the victims of a QOS or a partition are stopped, by its own mode or else the cluster's.
func (p *Policy) stopBy(mode []string) string {
	if slices.Contains(mode, "OFF") {
		return ""
	}
	return cmp.Or(stopOf(mode), stopOf(p.mode))
}

func (p *Policy) qosStop(name string) string { return p.stopBy(p.qos[name].PreemptMode) }

func (p *Policy) partitionStop(name string) string { return p.stopBy(p.partitions[name].PreemptMode) }

// stop returns how a running job would be stopped, or "" if it never is.
func (p *Policy) stop(job *record.Job) string {
	switch {
	case p.preemptType == byQOS:
		return p.qosStop(job.QOS)
	case p.preemptType == byPartition && len(job.Partitions) > 0:
		return p.partitionStop(job.Partitions[0])
	}
	return ""
}

// qosOf returns a job's QOS. From 24.11 a waiting job may have several.
func qosOf(job *record.Job) []string { return strings.Split(job.QOS, ",") }

// isWithin reports whether the jobs of a QOS preempt each other by priority.
func (p *Policy) isWithin(qos string) bool {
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
			return p.qosStop(name) != "" && (p.isWithin(name) || p.preemptorsOf(name) != nil)
		})
	}
	return slices.ContainsFunc(job.Partitions, func(name string) bool {
		return p.partitionStop(name) != "" && slices.ContainsFunc(p.Partitions, func(upper record.Partition) bool {
			return p.preempting[upper.Name] && upper.Tier > p.partitions[name].Tier
		})
	})
}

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

// isAbove reports whether a job's QOS or tier lets it preempt another job, whatever their priorities.
func (p *Policy) isAbove(job, victim *record.Job) bool {
	if p.preemptType == byPartition {
		return p.tier(job) > p.tier(victim)
	}
	return slices.ContainsFunc(qosOf(job), func(name string) bool {
		return name == victim.QOS && p.isWithin(name) || slices.Contains(p.qos[name].Preempt, victim.QOS)
	})
}

// yieldsGPUs reports whether preempting a running job would free its GPUs. A suspended job keeps them.
func (p *Policy) yieldsGPUs(job *record.Job) bool {
	stop := p.stop(job)
	return stop != "" && stop != "SUSPEND" && (!p.exemptAbove.Set || job.Priority <= p.exemptAbove.Value)
}

// Preemptible says what a preemption would mean for a running job.
func (p *Policy) Preemptible(job *record.Job) model.Preemptible {
	if !p.isPreemptible(job) || !p.yieldsGPUs(job) {
		return model.Preemptible{}
	}
	what := model.Preemptible{Grace: p.grace(job), Cancels: p.stop(job) == "CANCEL" || !job.Requeueable}
	// The first of these that is set counts.
	exempt := cmp.Or(p.qos[p.partitionOf(job).QOS].ExemptTime, p.qos[job.QOS].ExemptTime, record.Seconds(p.Settings["PreemptExemptTime"]))
	if from := cmp.Or(job.Preemptable, job.Started.Add(time.Duration(exempt.Value)*time.Second)); from.After(job.Started) {
		what.From = from
	}
	return what
}

// partitionOf returns the one partition that a started job has.
func (p *Policy) partitionOf(job *record.Job) record.Partition {
	return p.partitions[strings.Join(job.Partitions, ",")]
}

func (p *Policy) grace(job *record.Job) time.Duration {
	if p.preemptType == byQOS {
		return time.Duration(p.qos[job.QOS].GraceTime) * time.Second
	}
	return time.Duration(p.partitionOf(job).GraceTime) * time.Second
}
