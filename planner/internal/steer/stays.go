package steer

import (
	"cmp"
	"time"
)

// stay is a job's time on one node, as the plan has it.
type stay struct {
	job         *job
	from, until time.Time
	gpus        int
	// planned is false for the run that the job has now.
	planned bool
}

// staysOn returns the runs on a node.
func (r *round) staysOn(node string) []stay {
	if r.stays != nil {
		return r.stays[node]
	}
	r.stays = map[string][]stay{}
	add := func(nodes []string, s stay) {
		for _, node := range nodes {
			r.stays[node] = append(r.stays[node], s)
		}
	}
	for i := range r.jobs {
		j := &r.jobs[i]
		if j.running() {
			until := cmp.Or(j.Entry.Preempted, j.Entry.End)
			if !j.Entry.Pause.IsZero() {
				until = j.Entry.Pause.Add(time.Duration(r.Snapshot.Policy.Pause.Checkpoint))
			}
			add(j.Planned.Running.Nodes, stay{j, r.Now, until, j.Planned.TakesIn(j.Planned.Running.Pool), false})
		}
		if j.pool != nil && (j.running() || j.queued()) {
			add(j.Entry.Nodes, stay{j, j.Entry.Start, j.Entry.End, j.Planned.TakesIn(j.pool.Name), true})
		}
	}
	return r.stays[node]
}

// idleBefore returns the GPU-hours that the plan leaves unused on a job's nodes until it starts.
func (r *round) idleBefore(j *job) float64 {
	idle := 0.0
	for _, node := range j.Entry.Nodes {
		hours := float64(j.pool.GPUsPerNode) * j.Entry.Start.Sub(r.Now).Hours()
		for _, s := range r.staysOn(node) {
			hours -= float64(s.gpus) * max(0, earlier(s.until, j.Entry.Start).Sub(later(s.from, r.Now)).Hours())
		}
		idle += max(0, hours)
	}
	return idle
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
