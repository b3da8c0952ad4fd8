package translate

import (
	"cmp"
	"slices"

	"dayahead/adapters/slurm/internal/record"
)

// namedCap is a cap of one of a job's QOS or associations, with the name that the state gives it.
type namedCap struct {
	name string
	record.Cap
	// overriding has the caps that take precedence for this job. If it limits GPUs, this cap's limit on GPUs does not
	// hold for the job, and likewise for the number of jobs.
	overriding record.Cap
}

// capsOver returns the caps of a job's QOS and associations, in Slurm's order of precedence:
//
//  1. The partition's QOS, for a job that has a single partition.
//  2. The job's QOS. Under OverPartQOS it comes first.
//  3. The user's association.
//  4. The job's account, and each account above it.
//
// A QOS overrides the same kind of cap in all that follow it. Associations do not override each other.
func (index *capIndex) capsOver(job *record.Job) (caps []namedCap) {
	partitionName := ""
	qosNames := []string{job.QOS}
	if len(job.Partitions) == 1 && index.partitions[job.Partitions[0]] != nil {
		partitionName = job.Partitions[0]
		qosNames = slices.Compact([]string{index.partitions[partitionName].QOS, job.QOS})
	}
	if index.qos[job.QOS].OverridesPartition {
		slices.Reverse(qosNames)
	}
	var overriding record.QOS // This gathers the caps of the QOS so far.
	for _, name := range qosNames {
		q := index.qos[name]
		caps = append(caps,
			namedCap{"QOS " + name, q.Group, overriding.Group},
			namedCap{"QOS " + name + ", user " + job.User, q.User, overriding.User},
			namedCap{"QOS " + name + ", account " + job.Account, q.Account, overriding.Account},
		)
		overriding.Group = firstSet(overriding.Group, q.Group)
		overriding.User = firstSet(overriding.User, q.User)
		overriding.Account = firstSet(overriding.Account, q.Account)
	}
	caps = append(caps, index.capsOfUser(job, partitionName, overriding)...)
	for account, depth := job.Account, 0; account != "" && depth < maxAccountDepth; depth++ {
		a := index.associations[associationKey{account: account}]
		caps = append(caps, namedCap{"account " + account, a.Group, overriding.Group})
		account = a.Parent
	}
	return caps
}

// capsOfUser returns the caps of the association of a job's user. One for the job's partition goes before the general
// one. overriding has the caps of the job's QOS.
//
// GrpJobs and MaxJobs both limit the user's running jobs, but are overridden separately: GrpJobs by a QOS's GrpJobs,
// and MaxJobs by its MaxJobsPerUser or MaxJobsPerAccount. So an association that sets both has two caps.
func (index *capIndex) capsOfUser(job *record.Job, partitionName string, overriding record.QOS) []namedCap {
	association := cmp.Or(
		index.associations[associationKey{account: job.Account, user: job.User, partition: partitionName}],
		index.associations[associationKey{account: job.Account, user: job.User}],
	)
	name := "account " + job.Account + ", user " + job.User
	if association.Partition != "" {
		name += ", partition " + association.Partition
	}
	group := namedCap{name, association.Group, overriding.Group}
	overridingMaxJobs := firstSet(overriding.User, overriding.Account).Jobs
	if association.Group.Jobs.Set {
		return []namedCap{group, {name + ", MaxJobs", record.Cap{Jobs: association.MaxJobs}, record.Cap{Jobs: overridingMaxJobs}}}
	}
	// Without GrpJobs, MaxJobs takes its place in the one cap.
	group.Jobs = association.MaxJobs
	group.overriding.Jobs = overridingMaxJobs
	return []namedCap{group}
}

// firstSet returns the first cap, with each limit that it leaves unset taken from the second.
func firstSet(first, second record.Cap) record.Cap {
	if !first.GPUs.Set {
		first.GPUs = second.GPUs
	}
	if !first.Jobs.Set {
		first.Jobs = second.Jobs
	}
	// TRES has the limits on single types of GPU. Of two entries for one type, the first counts.
	first.TRES += "," + second.TRES
	return first
}
