package policy

import (
	"slices"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

// Preemptions finds the runs that were preempted, among runs that started or ended lately. Slurm does not record the
// job for which a victim was preempted. So the preemptor is taken to be the first job that could preempt the victim
// and started on one of its nodes within maxHandOver of its end. A preemption with no such job is left out.
func (p *Policy) Preemptions(runs []record.Job) (found []model.Preempted) {
	for i := range runs {
		victim := &runs[i]
		if !slices.Contains(victim.States, "PREEMPTED") {
			continue
		}
		var preemptor *record.Job
		for k := range runs {
			job := &runs[k]
			follows := !job.Started.Before(victim.Ended) && job.Started.Sub(victim.Ended) <= maxHandOver
			isEarliest := preemptor == nil || job.Started.Before(preemptor.Started)
			if follows && job.ID != victim.ID && isEarliest && p.outranks(job, victim) && shareNodes(job, victim) {
				preemptor = job
			}
		}
		if preemptor == nil {
			continue
		}
		preemption := model.Preempted{
			Job: victim.ID,
			By:  preemptor.ID,
			// Slurm picked the victim one grace time before the victim ended.
			At:      victim.Ended.Add(-p.graceTime(victim)),
			Cancels: p.stopMethod(victim) == "CANCEL",
		}
		if !slices.Contains(found, preemption) {
			found = append(found, preemption)
		}
	}
	slices.SortStableFunc(found, func(a, b model.Preempted) int { return a.At.Compare(b.At) })
	return found
}

func shareNodes(a, b *record.Job) bool {
	nodesA, _ := hostlist.Expand(a.Nodes) // Slurm wrote both lists, so they can be read.
	nodesB, _ := hostlist.Expand(b.Nodes)
	return slices.ContainsFunc(nodesA, func(node string) bool { return slices.Contains(nodesB, node) })
}
