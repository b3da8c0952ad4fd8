package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

// Victims makes the lists of running jobs that others may preempt. Jobs with the same victims share a list.
type Victims struct {
	policy *Policy
	// running are those whose GPUs a preemption would free, in the order in which Slurm picks them.
	running []*record.Job
	// priorities are theirs, in rising order.
	priorities []int64
	names      map[victimsKey]string
	// Lists has the ids in each list that was asked for, by its name.
	Lists map[string][]string
}

// victimsKey is all that decides a job's victims.
type victimsKey struct {
	qos  string
	tier int
	// lower counts the running jobs of a lower priority, where priority decides.
	lower int
}

// NewVictims takes the cluster's running jobs.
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

// Of returns the name of the list of a job's victims, or "" if it has none.
func (v *Victims) Of(job *record.Job) string {
	p := v.policy
	if !p.MayPreempt(job) {
		return ""
	}
	key := victimsKey{qos: job.QOS, tier: p.tier(job)}
	if p.priorityDecides(job) != "" {
		key.lower, _ = slices.BinarySearch(v.priorities, job.Priority)
	}
	if name, known := v.names[key]; known {
		return name
	}
	var ids []string
	for _, victim := range v.running {
		needsPriority := p.byPriority || p.preemptType == byQOS && victim.QOS == job.QOS
		if p.isAbove(job, victim) && (!needsPriority || job.Priority > victim.Priority) {
			ids = append(ids, victim.ID)
		}
	}
	v.names[key] = ""
	if ids == nil {
		return ""
	}
	if v.Lists == nil {
		v.Lists = map[string][]string{}
	}
	// A higher priority only adds victims, so two lists of one length are the same.
	name := fmt.Sprintf("QOS %s, tier %d, %d jobs", key.qos, key.tier, len(ids))
	v.names[key], v.Lists[name] = name, ids
	return name
}

// Preemptions finds, among the runs that started or ended lately, those that were preempted. Slurm does not record
// for whom, so that is taken to be the first job which could preempt the run and then started on one of its nodes.
func (p *Policy) Preemptions(runs []record.Job) (found []model.Preempted) {
	// A victim's nodes are free once its processes are killed and its epilog has run.
	const handOver = 5 * time.Minute
	for i := range runs {
		victim := &runs[i]
		if !slices.Contains(victim.States, "PREEMPTED") {
			continue
		}
		var by *record.Job
		for k := range runs {
			job := &runs[k]
			follows := !job.Started.Before(victim.Ended) && job.Started.Sub(victim.Ended) <= handOver
			if follows && job.ID != victim.ID && (by == nil || job.Started.Before(by.Started)) && p.isAbove(job, victim) && shareNodes(job, victim) {
				by = job
			}
		}
		if by == nil {
			continue
		}
		one := model.Preempted{Job: victim.ID, By: by.ID, At: victim.Ended.Add(-p.grace(victim)), Cancels: p.stop(victim) == "CANCEL"}
		if !slices.Contains(found, one) {
			found = append(found, one)
		}
	}
	slices.SortStableFunc(found, func(a, b model.Preempted) int { return a.At.Compare(b.At) })
	return found
}

func shareNodes(a, b *record.Job) bool {
	ours, _ := hostlist.Expand(a.Nodes) // Slurm wrote both lists.
	theirs, _ := hostlist.Expand(b.Nodes)
	return slices.ContainsFunc(ours, func(node string) bool { return slices.Contains(theirs, node) })
}
