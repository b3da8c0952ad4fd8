package policy

import (
	"slices"

	"dayahead/adapters/slurm/internal/record"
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
		hosts := hostsIn(victim.Nodes)
		var preemptor *record.Job
		for k := range runs {
			job := &runs[k]
			follows := !job.Started.Before(victim.Ended) && job.Started.Sub(victim.Ended) <= maxHandOver
			isEarliest := preemptor == nil || job.Started.Before(preemptor.Started)
			if follows && job.ID != victim.ID && isEarliest && p.rulesLetPreempt(job, victim, hosts) &&
				shareHosts(hostsIn(job.Nodes), hosts) {
				preemptor = job
			}
		}
		if preemptor == nil {
			continue
		}
		preemption := model.Preempted{Job: victim.ID, By: preemptor.ID, At: victim.Ended, Cancels: p.stopMethod(victim) == "CANCEL"}
		// A victim may use all of its grace time, or end at the first signal.
		if grace := p.graceTime(victim); grace > 0 {
			preemption.Earliest = victim.Ended.Add(-grace)
		}
		if !slices.Contains(found, preemption) {
			found = append(found, preemption)
		}
	}
	slices.SortStableFunc(found, func(a, b model.Preempted) int { return a.At.Compare(b.At) })
	return found
}
