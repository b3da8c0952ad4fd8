package translate

import (
	"cmp"
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// leftAloneReason says why a job is not to be planned, whatever resources it asks for. It returns "" if there is no
// such reason.
func leftAloneReason(job *record.Job, phase model.Phase) string {
	_, known := PhaseOf(job)
	switch {
	case job.Fault != "":
		return "its record cannot be read: " + job.Fault
	case !known:
		return "its state, " + strings.Join(job.States, "+") + ", is not known"
	case hasAny(job.States, "SUSPENDED", "STOPPED"):
		return "it is suspended, and keeps its GPUs"
	case job.Heterogeneous:
		return "it is part of a heterogeneous job"
	case job.Reservation != "":
		return "it is bound to reservation " + job.Reservation
	case phase == model.PhaseWaiting:
		return cmp.Or(plannedElsewhere(job), cannotStart(job))
	}
	return ""
}

// plannedElsewhere returns a reason to leave a job alone if another cluster plans it. A job may wait at several
// clusters of a federation, its siblings, and only one plans it. That is the cluster where it was submitted, if it
// waits there, or else the first sibling by name.
func plannedElsewhere(job *record.Job) string {
	if !slices.Contains(job.Siblings, job.Cluster) {
		return ""
	}
	planningCluster := job.Origin
	if !slices.Contains(job.Siblings, planningCluster) {
		planningCluster = slices.Min(job.Siblings)
	}
	if planningCluster == job.Cluster {
		return ""
	}
	return "it also waits at cluster " + planningCluster + ", and counts there"
}

// cannotStart returns a reason to leave a waiting job alone if it waits on something that the plan does not model.
func cannotStart(job *record.Job) string {
	reason := job.Reason
	reasonBegins := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(reason, p) })
	}
	// With several partitions, the reason is that of whichever Slurm tried last, so the job may still start in
	// another.
	blamesPartition := reasonBegins("PartitionConfig", "PartitionNodeLimit", "PartitionTimeLimit",
		"AccountNotAllowed", "QOSNotAllowed", "MaxMemPerLimit")
	switch {
	case blamesPartition && len(job.Partitions) > 1 && !job.Held && job.Dependency == "":
		return ""
	case blamesPartition, reasonBegins("BadConstraints", "DependencyNeverSatisfied", "Invalid", "Deadline", "DeadLine"):
		return "Slurm says that it can never start as it is (" + reason + ")"
	case job.Held, hasAny(job.States, "REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD"):
		return "it is held"
	case job.Dependency != "" && !plainDependency.MatchString(job.Dependency):
		return dependencyReason(job)
	// The job waits at a limit of an account or QOS that the plan cannot model as a cap.
	case AtLimit(job) && plannedLimits[reason] == "":
		return limitReason(job)
	// A partition that is down or inactive counts only if the job has no other.
	case reasonBegins("Licenses", "BurstBuffer", "MpiPortsBusy", "FrontEndDown", "PartitionDown", "PartitionInactive") &&
		(len(job.Partitions) < 2 || !reasonBegins("Partition")):
		return "it waits on something other than nodes (" + reason + ")"
	}
	return ""
}
