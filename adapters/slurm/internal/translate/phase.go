package translate

import (
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// endStates are Slurm's states of a job whose run is over.
var endStates = []string{
	"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY",
}

// PhaseOf returns a job's phase, and whether Dayahead knows its state. For an unknown state, a job with nodes
// counts as running and any other as waiting. Flags count as well as base states, since Slurm 22.05 gives a flag in
// place of the base state.
func PhaseOf(job *record.Job) (phase model.Phase, known bool) {
	states := job.States
	switch {
	case hasAny(states, "COMPLETING"):
		return model.PhaseStopping, true
	// In a record from accounting, REQUEUED and RESIZING mark a run that is over.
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

func hasEnded(job *record.Job) bool {
	phase, _ := PhaseOf(job)
	return phase == model.PhaseEnded
}

// holdsNodes reports whether the job is running or stopping.
func holdsNodes(job *record.Job) bool {
	phase, _ := PhaseOf(job)
	return phase == model.PhaseRunning || phase == model.PhaseStopping
}

// LastSeen returns the latest of a job's times that is a fact and not Slurm's forecast.
func LastSeen(job *record.Job) time.Time {
	switch {
	case hasEnded(job):
		return job.Ended
	case holdsNodes(job):
		return job.Started
	}
	return job.Submitted
}

// statusOf returns the word to show for a job: Slurm's reason if the job waits, and otherwise its most informative
// state.
func statusOf(job *record.Job, phase model.Phase) string {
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
