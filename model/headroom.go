package model

// Headroom keeps nodes for short jobs.
type Headroom struct {
	Nodes []string `json:"nodes"`
	// Limit is the longest time limit of a job that may start there.
	Limit Duration `json:"limit"`
}

// Admits reports whether a job may start on the headroom's nodes.
func (h *Headroom) Admits(job *Job) bool { return job.Limit > 0 && job.Limit <= h.Limit }
