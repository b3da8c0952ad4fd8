package model

import "time"

// Record is one job of a history. ID, Submitted, GPUs and Runtime are always set.
type Record struct {
	ID        string
	Submitted time.Time
	GPUs      int
	// Runtime is the true one at speed 1, which only simulated machines may know.
	Runtime time.Duration

	// Limit of zero means none.
	Limit                   time.Duration
	Team, User, Name, Class string
	Deadline                time.Time
	Checkpoint              bool
	// Nodes of zero leaves the shape to the fleet.
	Nodes int
	Site  string
	// Started is the real start, used only to calibrate.
	Started time.Time
}
