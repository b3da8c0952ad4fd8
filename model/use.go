package model

import "time"

// Use is how much a job has used its GPUs in its latest run, as measured. Observed has only what the job asked for and
// what it was given.
type Use struct {
	// Source is "prometheus" or "accounting".
	Source string `json:"source"`
	// Until is the end of the last measurement.
	Until time.Time `json:"until"`
	// Measured is the GPU-hours that the measurements cover. Busy is how many of those GPU-hours were spent computing.
	Measured float64 `json:"measured"`
	Busy     float64 `json:"busy"`
	// AtMost says that Busy is only an upper bound.
	AtMost bool `json:"at_most,omitzero"`
	// MemoryGB is the peak on one GPU. Nil is not known.
	MemoryGB *float64 `json:"memory_gb,omitzero"`
	// Idle is nil unless some GPUs have done nothing for a long time, up to Until.
	Idle *Idle `json:"idle,omitzero"`
}

// Idle says how many of a job's GPUs have done nothing, and for at least how long.
type Idle struct {
	GPUs int      `json:"gpus"`
	For  Duration `json:"for"`
	// Nodes are those on which all of the job's GPUs are idle. It is set only if the job works on other nodes.
	Nodes []string `json:"nodes,omitzero"`
}

// IdleBelow is the share of its time that a GPU must compute in order not to be idle.
const IdleBelow = 0.05

// DefaultIdleAfter is how long a GPU must be idle for that to be reported. It leaves a job time to load its data.
const DefaultIdleAfter = 30 * time.Minute
