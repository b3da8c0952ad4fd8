package model

import (
	"maps"
	"slices"
)

// job checks one job's fields. where names the job in messages.
func (v *validator) job(where string, job *Job) {
	if _, ok := v.snapshot.Policy.Classes[job.Class]; !ok {
		v.add(where, "unknown class %q%s", job.Class, v.hint(job.Class, maps.Keys(v.snapshot.Policy.Classes)))
	}
	v.checkRange(where, "nodes", job.Nodes, 1, maxGangNodes)
	v.checkRange(where, "gpus_per_node", job.GPUsPerNode, 1, maxGPUsPerNode)
	v.checkRange(where, "max_racks", job.MaxRacks, 0, maxGangNodes)
	for _, pool := range slices.Sorted(maps.Keys(job.Takes)) {
		v.knownPool(where, "takes", pool)
		v.checkRange(where, "takes."+pool, job.Takes[pool], job.GPUsPerNode, maxGPUsPerNode)
	}
	v.jobResources(where, job)
	if _, ok := v.snapshot.NodeSets[job.NodeSet]; !ok && job.NodeSet != "" {
		v.add(where, "unknown node_set %q%s", job.NodeSet, v.hint(job.NodeSet, maps.Keys(v.snapshot.NodeSets)))
	}
	if _, ok := v.snapshot.NodeSets[job.Excluded]; !ok && job.Excluded != "" {
		v.add(where, "excluded: unknown node set %q%s", job.Excluded, v.hint(job.Excluded, maps.Keys(v.snapshot.NodeSets)))
	}
	v.checkAmount(where, "gpu_memory_gb", job.GPUMemoryGB)
	v.checkAmount(where, "stake", job.Stake)
	v.checkDuration(where, "work", job.Work)
	v.checkDuration(where, "limit", job.Limit)
	v.checkDuration(where, "deadline_margin", job.DeadlineMargin)
	v.checkWholeSeconds(where, "not_before", job.NotBefore)
	v.checkWholeSeconds(where, "deadline", job.Deadline)
	if job.Weight != nil {
		v.checkAmount(where, "weight", *job.Weight)
	}
	if job.Data != nil {
		v.checkAmount(where, "data.gb", job.Data.GB)
		for _, site := range slices.Sorted(maps.Keys(job.Data.Arriving)) {
			v.checkWholeSeconds(where, "data.arriving."+site, job.Data.Arriving[site])
		}
	}
	if job.Running != nil {
		v.running(where, job)
	}
	v.chargeAndMinRuntime(where, job)
	if job.Booked != nil {
		v.booking(where, job)
	}
	if job.Preempted != nil {
		v.preempted(where, job)
	}
	if job.Planned != nil {
		v.planned(where, job)
	}
}

// planned checks what the last plan gave a job. A waiting job needs a pool and a start, and a running job neither.
func (v *validator) planned(where string, job *Job) {
	before := job.Planned
	if job.Running == nil || before.Pool != "" {
		v.knownPool(where, "planned.pool", before.Pool)
	}
	if job.Running == nil && before.Start.IsZero() {
		v.add(where, "planned.start is missing")
	}
	v.checkWholeSeconds(where, "planned.start", before.Start)
	v.checkWholeSeconds(where, "planned.pause", before.Pause)
}

func (v *validator) running(where string, job *Job) {
	run := job.Running
	v.checkWholeSeconds(where, "running.protected_until", run.ProtectedUntil)
	v.checkWholeSeconds(where, "running.since", run.Since)
	if !v.knownPool(where, "running.pool", run.Pool) {
		return
	}
	if len(run.Nodes) != job.Nodes {
		v.add(where, "running.nodes lists %d, but nodes is %d", len(run.Nodes), job.Nodes)
	}
	seen := make(map[string]bool, len(run.Nodes))
	for _, node := range run.Nodes {
		if v.poolOf[node] != run.Pool {
			v.add(where, "running.nodes: node %q is not in pool %s", node, run.Pool)
		} else if seen[node] {
			v.add(where, "running.nodes: duplicate node %q", node)
		}
		seen[node] = true
	}
}

// knownPool reports whether the snapshot has a pool, and records a fault if not.
func (v *validator) knownPool(where, field, pool string) bool {
	if !v.pools[pool] {
		v.add(where, "%s: unknown pool %q%s", field, pool, v.hint(pool, maps.Keys(v.pools)))
	}
	return v.pools[pool]
}
