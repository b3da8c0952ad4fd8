package translate

import (
	"cmp"
	"maps"
	"slices"

	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
)

// Layout is a cluster's pools and partitions, without its jobs. The writer uses it to check a reservation or a
// placement. It is safe for concurrent use.
type Layout struct{ t *translator }

// NewLayout forms the same pools as [State] does.
func NewLayout(in Input) (Layout, error) {
	t := &translator{Input: in.withPolicy()}
	return Layout{t}, t.readFleet()
}

// Policy returns the cluster's rules for priority and preemption.
func (l Layout) Policy() *policy.Policy { return l.t.Policy }

// Candidate is a node on which a job could run, if the job were in one of the node's partitions. Like the nodes of a
// state, it is the GPUs of one type in a node of Slurm's, its host.
type Candidate struct {
	Pool     string
	Features []string
	// Partitions are those of the node's partitions that are open to the job. The job's own are open. Any other is
	// open if it is up, would take the job, and is safe for it.
	Partitions []string
}

// Pools returns the names of the pools.
func (l Layout) Pools() []string {
	var all []string
	for _, p := range l.t.pools {
		all = append(all, p.name)
	}
	return all
}

// Candidates returns the nodes that meet a job's GPUs, features and node lists, whatever its partition.
func (l Layout) Candidates(job *record.Job) ([]Candidate, error) {
	d, errDemand := demandOf(job.Request)
	filter, err := l.t.filterHosts(d, "")
	if err := cmp.Or(errDemand, err); err != nil {
		return nil, err
	}
	var open []*partition
	for _, name := range slices.Sorted(maps.Keys(l.t.partitions)) {
		p := l.t.partitions[name]
		// A partition that is known only from its nodes' lists has no state.
		isUp := p.State == "UP" || p.State == ""
		// Not every version lets an account into a partition by its parent, so the partition must name the job's own.
		takesJob := l.t.admits(p, job, d.nodes) && p.AllowsAccount(job.Account)
		if slices.Contains(job.Partitions, name) || isUp && takesJob && l.t.Policy.MayMove(job, name) {
			open = append(open, p)
		}
	}
	var found []Candidate
	for _, member := range modelNodesOf(filter.hosts) {
		if d.gpuType != "" && member.gresType != d.gpuType || member.gpus < d.gpusPerNode {
			continue
		}
		candidate := Candidate{Pool: member.pool.name, Features: member.host.Features}
		for _, p := range open {
			if p.members[member.host] {
				candidate.Partitions = append(candidate.Partitions, p.Name)
			}
		}
		found = append(found, candidate)
	}
	return found, nil
}

// HasHost reports whether the cluster has a host of that name.
func (l Layout) HasHost(host string) bool { return l.t.hostByName[host] != nil }

// InPartitions reports whether the host named node is in one of the partitions.
func (l Layout) InPartitions(node string, partitions []string) bool {
	return slices.ContainsFunc(partitions, func(name string) bool {
		return l.t.partitions[name] != nil && l.t.partitions[name].members[l.t.hostByName[node]]
	})
}
