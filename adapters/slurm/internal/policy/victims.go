package policy

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/record"
)

// Victims works out which running jobs each job may preempt. Jobs with the same victims share one named list, so
// that a long queue does not repeat it.
type Victims struct {
	policy *Policy
	// running are the jobs that can be preempted, in the order in which Slurm picks victims.
	running []*record.Job
	// hosts has the hosts of each of those jobs, at the same index. The entries are nil unless partitions decide who
	// preempts, since only then do hosts matter.
	hosts []map[string]bool
	// priorities are those of the running jobs, in rising order.
	priorities []int64
	// names caches the results of Of, and couldPreempt those of CouldPreemptFrom.
	names        map[victimsKey]string
	couldPreempt map[string]bool
	// Lists has the victims' ids for each name that Of has returned.
	Lists map[string][]string
}

// victimsKey is all that decides a job's victims.
type victimsKey struct {
	// Only one of qos and partitions is set: the one by which the cluster preempts.
	qos, partitions string
	// lowerJobs counts the running jobs of a lower priority. It is 0 unless priority decides who is preempted.
	lowerJobs int
}

// NewVictims returns a Victims for the cluster's running jobs, with no lists yet.
func (p *Policy) NewVictims(running []*record.Job) *Victims {
	running = slices.DeleteFunc(slices.Clone(running), func(job *record.Job) bool { return !p.isPossibleVictim(job) })
	// In this order Slurm tells QOS priorities apart only up to 65,535.
	qosPriority := func(job *record.Job) int64 { return min(p.qosByName[job.QOS].Priority, math.MaxUint16) }
	slices.SortStableFunc(running, func(a, b *record.Job) int {
		switch {
		case p.youngestFirst:
			return b.Started.Compare(a.Started)
		case p.preemptType == byQOS:
			return cmp.Or(cmp.Compare(qosPriority(a), qosPriority(b)), cmp.Compare(a.NodeCount, b.NodeCount))
		}
		return cmp.Or(cmp.Compare(p.tier(a), p.tier(b)), cmp.Compare(a.NodeCount, b.NodeCount))
	})
	priorities := make([]int64, len(running))
	hosts := make([]map[string]bool, len(running))
	for i, job := range running {
		priorities[i] = job.Priority
		if p.preemptType == byPartition {
			hosts[i] = hostsIn(job.Nodes)
		}
	}
	slices.Sort(priorities)
	return &Victims{
		policy: p, running: running, hosts: hosts, priorities: priorities,
		names: map[victimsKey]string{}, couldPreempt: map[string]bool{},
	}
}

// Of returns the name of the list of the jobs that a job may preempt, and adds that list to Lists. It returns "" if
// the job has no victims.
func (v *Victims) Of(job *record.Job) string {
	p := v.policy
	if !p.MayPreempt(job) {
		return ""
	}
	key := victimsKey{qos: job.QOS}
	owner := "QOS " + job.QOS
	if p.preemptType == byPartition {
		key = victimsKey{partitions: strings.Join(job.Partitions, ",")}
		owner = "partition " + key.partitions
	}
	if p.priorityPreemptMode(job) != "" {
		key.lowerJobs, _ = slices.BinarySearch(v.priorities, job.Priority)
	}
	if name, known := v.names[key]; known {
		return name
	}
	ids := v.find(job)
	// This caches "no victims". If there are some, the list's name replaces it below.
	v.names[key] = ""
	if ids == nil {
		return ""
	}
	if v.Lists == nil {
		v.Lists = map[string][]string{}
	}
	// For one QOS or partition, a higher priority only adds victims. So two such lists of one length are the same,
	// and can share a name.
	name := fmt.Sprintf("%s, %d jobs", owner, len(ids))
	v.names[key] = name
	v.Lists[name] = ids
	return name
}

// find returns the ids of the running jobs that a job may preempt.
func (v *Victims) find(job *record.Job) (ids []string) {
	p := v.policy
	ownQOS := qosOf(job)
	for i, victim := range v.running {
		// A QOS preempts the other QOS in its Preempt list at any priority. If none of the job's QOS lists the victim's,
		// only PreemptMode=WITHIN is left, and that needs the higher priority.
		listsVictim := func(qos string) bool {
			return qos != victim.QOS && slices.Contains(p.qosByName[qos].Preempt, victim.QOS)
		}
		needsPriority := p.byPriority || p.preemptType == byQOS && !slices.ContainsFunc(ownQOS, listsVictim)
		if p.rulesLetPreempt(job, victim, v.hosts[i]) && (!needsPriority || job.Priority > victim.Priority) {
			ids = append(ids, victim.ID)
		}
	}
	return ids
}

// CouldPreemptFrom reports whether a job of a partition could preempt one that runs now, whatever its priority. It is
// false unless partitions decide who preempts.
func (v *Victims) CouldPreemptFrom(partition string) bool {
	could, known := v.couldPreempt[partition]
	if !known {
		job := &record.Job{Partitions: []string{partition}, Priority: math.MaxInt64}
		could = v.policy.preemptType == byPartition && v.find(job) != nil
		v.couldPreempt[partition] = could
	}
	return could
}
