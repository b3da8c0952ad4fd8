package translate

import (
	"cmp"
	"maps"
	"slices"

	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
)

// Layout is a cluster's pools and partitions, without its jobs. It is safe for concurrent use.
type Layout struct{ t *translator }

// NewLayout forms the same pools as [State] does.
func NewLayout(in Input) (Layout, error) {
	t := &translator{Input: in.withPolicy()}
	t.readNodes()
	t.formPools()
	return Layout{t}, t.readPartitions()
}

// Policy returns the cluster's rules for priority and preemption.
func (l Layout) Policy() *policy.Policy { return l.t.Policy }

// Spot is a node of a pool on which a job could run, were it in one of the partitions.
type Spot struct {
	Pool     string
	Features []string
	// Partitions are those that are up, would take the job, and are safe for it.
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

// Spots returns the nodes that meet a job's GPUs, features and node lists, whatever its partition.
func (l Layout) Spots(job *record.Job) ([]Spot, error) {
	d, odd := demandOf(job.Request)
	c, err := l.t.candidates(d, "")
	if err := cmp.Or(odd, err); err != nil {
		return nil, err
	}
	var open []*partition
	for _, name := range slices.Sorted(maps.Keys(l.t.partitions)) {
		p := l.t.partitions[name]
		if slices.Contains(job.Partitions, name) || (p.State == "UP" || p.State == "") && p.admits(job, d.nodes) && l.t.Policy.MayMove(job, name) {
			open = append(open, p)
		}
	}
	var spots []Spot
	for _, member := range partsOf(c.hosts) {
		if d.gpuType != "" && member.gresType != d.gpuType || member.gpus < d.gpusPerNode {
			continue
		}
		spot := Spot{Pool: member.pool.name, Features: member.host.Features}
		for _, p := range open {
			if p.has[member.host] {
				spot.Partitions = append(spot.Partitions, p.Name)
			}
		}
		spots = append(spots, spot)
	}
	return spots, nil
}

// Has reports whether the cluster has a host.
func (l Layout) Has(host string) bool { return l.t.host[host] != nil }

// Within reports whether a node is in one of the partitions.
func (l Layout) Within(node string, partitions []string) bool {
	return slices.ContainsFunc(partitions, func(name string) bool {
		return l.t.partitions[name] != nil && l.t.partitions[name].has[l.t.host[node]]
	})
}
