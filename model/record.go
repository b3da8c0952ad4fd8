package model

import "time"

// Record is one job of a history. ID, Submitted, GPUs and Runtime are always set.
type Record struct {
	ID        string
	Submitted time.Time
	GPUs      int
	// Runtime is the job's true run time at speed 1. Only the simulated cluster may read it, and no policy.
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
	// Started is the real start, used only to calibrate.
	Started time.Time
}
