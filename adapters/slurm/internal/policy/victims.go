package policy

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/adapters/slurm/internal/record"
)

// Victims works out which running jobs each job may preempt. Jobs with the same victims share one named list, so
// that a long queue does not repeat it.
type Victims struct {
	policy *Policy
	// running are the jobs whose GPUs a preemption would free, in the order in which Slurm picks victims.
	running []*record.Job
	// priorities are those of the running jobs, in rising order.
	priorities []int64
	// names caches the results of Of.
	names map[victimsKey]string
	// Lists has the victims' ids for each name that Of has returned.
	Lists map[string][]string
}

// victimsKey is all that decides a job's victims.
type victimsKey struct {
	qos  string
	tier int
	// lowerJobs counts the running jobs of a lower priority. It is 0 unless priority decides who is preempted.
	lowerJobs int
}

// NewVictims returns a Victims for the cluster's running jobs, with no lists yet.
func (p *Policy) NewVictims(running []*record.Job) *Victims {
	running = slices.DeleteFunc(slices.Clone(running), func(job *record.Job) bool { return !p.yieldsGPUs(job) })
	slices.SortStableFunc(running, func(a, b *record.Job) int {
		switch {
		case p.youngestFirst:
			return b.Started.Compare(a.Started)
		case p.preemptType == byQOS:
			return cmp.Or(cmp.Compare(p.qos[a.QOS].Priority, p.qos[b.QOS].Priority), cmp.Compare(a.NodeCount, b.NodeCount))
		}
		return cmp.Or(cmp.Compare(p.tier(a), p.tier(b)), cmp.Compare(a.NodeCount, b.NodeCount))
	})
	priorities := make([]int64, len(running))
	for i, job := range running {
		priorities[i] = job.Priority
	}
	slices.Sort(priorities)
	return &Victims{policy: p, running: running, priorities: priorities, names: map[victimsKey]string{}}
}

// Of returns the name of the list of the jobs that a job may preempt, and adds that list to Lists. It returns "" if
// the job has no victims.
func (v *Victims) Of(job *record.Job) string {
	p := v.policy
	if !p.MayPreempt(job) {
		return ""
	}
	key := victimsKey{qos: job.QOS, tier: p.tier(job)}
	if p.priorityPreemptMode(job) != "" {
		key.lowerJobs, _ = slices.BinarySearch(v.priorities, job.Priority)
	}
	if name, known := v.names[key]; known {
		return name
	}
	var ids []string
	for _, victim := range v.running {
		needsPriority := p.byPriority || p.preemptType == byQOS && victim.QOS == job.QOS
		if p.outranks(job, victim) && (!needsPriority || job.Priority > victim.Priority) {
			ids = append(ids, victim.ID)
		}
	}
	// This caches "no victims". If there are some, the list's name replaces it below.
	v.names[key] = ""
	if ids == nil {
		return ""
	}
	if v.Lists == nil {
		v.Lists = map[string][]string{}
	}
	// For one QOS and tier, a higher priority only adds victims. So two such lists of one length are the same, and
	// can share a name.
	name := fmt.Sprintf("QOS %s, tier %d, %d jobs", key.qos, key.tier, len(ids))
	v.names[key] = name
	v.Lists[name] = ids
	return name
}
