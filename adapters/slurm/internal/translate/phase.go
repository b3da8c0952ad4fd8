package translate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

var endStates = []string{"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY"}

// PhaseOf also reports whether it knows the job's state. 22.05 gives a flag in place of the base state.
func PhaseOf(job *record.Job) (phase model.Phase, known bool) {
	switch states := job.States; {
	case hasAny(states, "COMPLETING"):
		return model.PhaseStopping, true
	case hasAny(states, endStates...), hasAny(states, "STAGE_OUT"), job.Accounted && hasAny(states, "REQUEUED", "RESIZING"):
		return model.PhaseEnded, true
	case hasAny(states, "RUNNING", "SUSPENDED", "CONFIGURING", "RESIZING", "SIGNALING", "STOPPED"):
		return model.PhaseRunning, true
	case hasAny(states, "PENDING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "SPECIAL_EXIT", "RESV_DEL_HOLD"):
		return model.PhaseWaiting, true
	case job.Nodes != "":
		return model.PhaseRunning, false
	}
	return model.PhaseWaiting, false
}

func ended(job *record.Job) bool {
	phase, _ := PhaseOf(job)
	return phase == model.PhaseEnded
}

func holding(job *record.Job) bool {
	phase, _ := PhaseOf(job)
	return phase == model.PhaseRunning || phase == model.PhaseStopping
}

// LastSeen returns the latest of a job's times that is a fact and no forecast.
func LastSeen(job *record.Job) time.Time {
	switch {
	case ended(job):
		return job.Ended
	case holding(job):
		return job.Started
	}
	return job.Submitted
}

// status is the reason of a waiting job, and the most telling state of any other.
func status(job *record.Job, phase model.Phase) string {
	if phase == model.PhaseWaiting && job.Reason != "" && job.Reason != "None" {
		return job.Reason
	}
	for _, flag := range []string{"COMPLETING", "CONFIGURING"} {
		if hasAny(job.States, flag) {
			return flag
		}
	}
	return job.States[0]
}

// current leaves one record for each job that is here and did not end too long ago, in the order of ids.
func current(records []record.Job, endedSince time.Time) []record.Job {
	// A federation's origin keeps a revoked record of a job that went elsewhere.
	records = slices.DeleteFunc(slices.Clone(records), func(j record.Job) bool { return hasAny(j.States, "REVOKED") })
	accountedFirst := func(j record.Job) int {
		if j.Accounted {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(records, func(a, b record.Job) int {
		return cmp.Or(byName(a.ID, b.ID), a.Submitted.Compare(b.Submitted), cmp.Compare(accountedFirst(a), accountedFirst(b)))
	})
	var jobs []record.Job
	var previous *record.Job
	for i := range records {
		job := records[i]
		if previous != nil && sameJob(previous, &job) {
			earlier := jobs[len(jobs)-1]
			if job.Accounted && job.Submitted.After(previous.Submitted) {
				earlier.Restarts++
			}
			job.Submitted, job.Restarts = earlier.Submitted, max(job.Restarts, earlier.Restarts)
			jobs = jobs[:len(jobs)-1]
		}
		jobs, previous = append(jobs, job), &records[i]
	}
	return slices.DeleteFunc(jobs, func(j record.Job) bool { return ended(&j) && (j.Ended.Before(endedSince) || j.Fault != "") })
}

// sameJob tells a later record of one job from a job that got its id again. A requeue is a new
// submission as the run ends, and slurmctld never has two jobs of one id.
func sameJob(earlier, later *record.Job) bool {
	if earlier.ID != later.ID || earlier.Tasks != later.Tasks {
		return false
	}
	return earlier.Submitted.Equal(later.Submitted) || !earlier.Accounted ||
		earlier.User == later.User && later.Submitted.Sub(earlier.Ended).Abs() < time.Hour
}

// obstacle says why a job is not to be planned, whatever it asks for.
func obstacle(job *record.Job, phase model.Phase) string {
	switch _, known := PhaseOf(job); {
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

// plannedElsewhere lets only one of a federation's clusters plan a job that waits at several: its origin, or else the first.
func plannedElsewhere(job *record.Job) string {
	if !slices.Contains(job.Siblings, job.Cluster) {
		return ""
	}
	home := job.Origin
	if !slices.Contains(job.Siblings, home) {
		home = slices.Min(job.Siblings)
	}
	if home == job.Cluster {
		return ""
	}
	return "it also waits at cluster " + home + ", and counts there"
}

func cannotStart(job *record.Job) string {
	reason := job.Reason
	begins := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(reason, p) })
	}
	// With several partitions, the reason is that of whichever Slurm tried last.
	ofPartition := begins("PartitionConfig", "PartitionNodeLimit", "PartitionTimeLimit", "AccountNotAllowed", "QOSNotAllowed")
	switch {
	case ofPartition && len(job.Partitions) > 1 && !job.Held && job.Dependency == "":
		return ""
	case ofPartition, begins("BadConstraints", "DependencyNeverSatisfied", "Invalid", "Deadline", "DeadLine"):
		return "Slurm says that it can never start as it is (" + reason + ")"
	case job.Held, hasAny(job.States, "REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD"):
		return "it is held"
	case job.Dependency != "" && !plainDependency.MatchString(job.Dependency):
		return waitsOn(job)
	case AtLimit(job) && plannedLimits[reason] == "":
		return waitsAtLimit(job)
	case begins("Licenses", "BurstBuffer", "PartitionDown", "PartitionInactive") && (len(job.Partitions) < 2 || !begins("Partition")):
		return "it waits on something other than nodes (" + reason + ")"
	}
	return ""
}
