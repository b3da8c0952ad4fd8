package model

// Cap limits what a group of jobs may have running at once: a quota, or an array's throttle. Nil is no limit.
type Cap struct {
	GPUs *int `json:"gpus,omitzero"`
	Jobs *int `json:"jobs,omitzero"`
}

// Budget has the spending limits of one plan. It is not a team's budget of GPU-hours, which is in Team. Nil is no
// limit.
type Budget struct {
	// Rent limits the rent of all new runs together. A run counts up to its job's Limit if that is longer than the run.
	// A job that is SentToCloud does not count.
	Rent *float64 `json:"rent,omitzero"`
	// PausedGPUs limits the GPUs of all paused jobs together.
	PausedGPUs *int `json:"paused_gpus,omitzero"`
}

// Allows reports whether so many GPUs, in so many jobs, may run at once.
func (c Cap) Allows(gpus, jobs int) bool {
	return (c.GPUs == nil || gpus <= *c.GPUs) && (c.Jobs == nil || jobs <= *c.Jobs)
}
