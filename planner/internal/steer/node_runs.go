package steer

import (
	"cmp"
	"slices"
	"time"
)

// nodeRun is a job's time on one node, as the plan has it.
type nodeRun struct {
	job         *job
	from, until time.Time
	// gpus is how many of the node's GPUs the job takes.
	gpus int
	// planned is set for a run that has yet to start, and false for the run that a job has now.
	planned bool
}

// runsOn returns the present and the planned runs on a node, in the order of the view's jobs.
func (r *round) runsOn(node string) []*nodeRun {
	if r.runsByNode == nil {
		r.indexRuns()
	}
	return r.runsByNode[node]
}

func (r *round) indexRuns() {
	nodes := 0
	for _, p := range r.pools {
		nodes += p.nodeCount
	}
	r.runsByNode = make(map[string][]*nodeRun, nodes)
	add := func(nodes []string, run nodeRun) {
		for _, node := range nodes {
			r.runsByNode[node] = append(r.runsByNode[node], &run)
		}
	}
	for i := range r.jobs {
		j := &r.jobs[i]
		if j.isRunning() {
			// Entry is the job's part of the plan. The present run ends at its expected preemption, its end, or after its pause.
			until := cmp.Or(j.Entry.Preempted, j.Entry.End)
			if !j.Entry.Pause.IsZero() {
				until = j.Entry.Pause.Add(r.checkpointTime())
			}
			present := j.Planned.Running
			add(present.Nodes, nodeRun{job: j, from: r.Now, until: until, gpus: j.Planned.TakesIn(present.Pool)})
		}
		if j.plannedPool != nil && (j.isRunning() || j.isQueued()) {
			gpus := j.Planned.TakesIn(j.plannedPool.Name)
			add(j.Entry.Nodes, nodeRun{job: j, from: j.Entry.Start, until: j.Entry.End, gpus: gpus, planned: true})
		}
	}
}

// idleGPUHoursBefore returns the GPU-hours that the plan leaves unused on a job's planned nodes, from now until the job starts.
func (r *round) idleGPUHoursBefore(j *job) float64 {
	wait := j.Entry.Start.Sub(r.Now)
	idle, unused := 0.0, 0.0
	var counted []*nodeRun
	for i, node := range j.Entry.Nodes {
		// A gang's nodes mostly have the same runs as their neighbours, and then leave as much unused.
		if runs := r.runsOn(node); i == 0 || !slices.Equal(runs, counted) {
			counted = runs
			unused = float64(j.plannedPool.GPUsPerNode) * wait.Hours()
			for _, run := range runs {
				overlap := earlier(run.until, j.Entry.Start).Sub(later(run.from, r.Now))
				unused -= float64(run.gpus) * max(0, overlap.Hours())
			}
		}
		idle += max(0, unused)
	}
	return idle
}
