package policy

import (
	"cmp"
	"slices"

	"dayahead/adapters/slurm/internal/record"
)

// HarmlessSettings returns settings for "scontrol update", such as "QOS=low", each of which would keep the dead-man
// switch from preempting any job. On Slurm the switch is itself a job, and job is its record as it was submitted, or
// an empty record for a switch that has not been submitted yet. The settings under which the switch is safest from
// being preempted come first, and among those the highest QOS priority or partition tier.
func (p *Policy) HarmlessSettings(job *record.Job) (settings []string) {
	type option struct {
		setting string
		// job is the switch with the setting applied, and rank the priority of its QOS or the tier of its partition.
		job  *record.Job
		rank int64
	}
	var options []option
	switch p.preemptType {
	case byQOS:
		for _, q := range p.QOS {
			changed := &record.Job{QOS: q.Name, Partitions: job.Partitions}
			if allowsSwitch(q) && (len(job.Partitions) == 0 || p.partitionByName[job.Partitions[0]].AllowsQOS(q.Name)) {
				options = append(options, option{"QOS=" + q.Name, changed, q.Priority})
			}
		}
	case byPartition:
		for _, to := range p.Partitions {
			changed := &record.Job{QOS: job.QOS, Partitions: []string{to.Name}}
			// A switch that has not been submitted has no account, so the partition's lists cannot be checked for it.
			admits := job.Account == "" || to.AllowsAccount(job.Account) && to.AllowsQOS(job.QOS)
			fits := to.MinNodes <= 1 && (!to.MaxTime.Set || to.MaxTime.Value >= SwitchMinutes) &&
				allowsSwitch(p.qosByName[to.QOS])
			if to.State == "UP" && to.Nodes != "" && !to.IsRestricted() && admits && fits {
				options = append(options, option{"Partition=" + to.Name, changed, int64(to.Tier)})
			}
		}
	}
	options = slices.DeleteFunc(options, func(o option) bool { return p.MayPreempt(o.job) })
	// risk is 0 if the switch cannot be preempted, 1 if it would run again afterwards, and 2 if it would be cancelled
	// with its work half done.
	risk := func(o option) int {
		switch {
		case !p.mayBePreempted(o.job):
			return 0
		case p.stopMethod(o.job) != "CANCEL":
			return 1
		}
		return 2
	}
	slices.SortStableFunc(options, func(a, b option) int { return cmp.Or(risk(a)-risk(b), cmp.Compare(b.rank, a.rank)) })
	for _, o := range options {
		settings = append(settings, o.setting)
	}
	return settings
}

// allowsSwitch reports whether the limits of a QOS let the dead-man switch run, which is a short job of one CPU.
func allowsSwitch(q record.QOS) bool {
	return allowsJob(q, record.Number{Value: SwitchMinutes, Set: true}, false /* hasGPU */)
}

// refuseSwitch says why no dead-man switch can be submitted without the risk that it preempts a job. It returns nil
// if one can.
func (p *Policy) refuseSwitch() *Refusal {
	// The empty record stands for a switch that has not been submitted yet.
	if !p.Preempts() || p.AcceptPreemptions || p.HarmlessSettings(&record.Job{}) != nil {
		return nil
	}
	return &Refusal{
		"the dead-man switch is a job, and it could preempt another wherever it is allowed to run",
		"add a QOS or a partition that preempts nothing; slurm.accept_preemptions allows it too",
	}
}
