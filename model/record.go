package model

import "time"

// Record is one job of a history. ID, Submitted, GPUs and Runtime are always set.
type Record struct {
	ID        string
	Submitted time.Time
	GPUs      int
	// Runtime is the job's true run time: on the GPUs that it had if [Record.Measured], and else at speed 1. Only the
	// simulated cluster may read it, and no policy.
	Runtime time.Duration

	// Limit is the job's time limit. Zero means none.
	Limit                   time.Duration
	Team, User, Name, Class string
	Deadline                time.Time
	// Checkpoint says that the job can be paused.
	Checkpoint bool
	// Nodes of zero means that the number of nodes follows from GPUs and the size of the fleet's nodes.
	Nodes int
	Site  string
	// Started is the real start. No policy may read it.
	Started time.Time
	// Partition and GPUType say where the job ran. Each may list several, with commas between them.
	Partition, GPUType string
	// QOS is the job's QOS or priority class. State is its last state, such as COMPLETED or RUNNING.
	QOS, State string
	// Preempted says that the scheduler ended one of the job's runs for another job.
	Preempted bool
}

// Measured reports whether the record is of a real run: whether it tells when, where or with what end the job ran.
func (r *Record) Measured() bool {
	return !r.Started.IsZero() || r.Partition != "" || r.GPUType != "" || r.State != ""
}

// Running reports whether the job had not ended when its history was exported. Runtime is then its time so far.
func (r *Record) Running() bool { return r.State == "RUNNING" || r.State == "SUSPENDED" }
