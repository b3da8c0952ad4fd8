package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"dayahead/model"
)

// This file removes from a fleet the nodes that were not there for a history's jobs: cloud nodes without a price, and
// nodes that are out of service. A replay would count them as idle own GPUs.

// dropUnpricedCloud drops the cloud pools that have no price, which would otherwise pass for own ones. A fleet that
// has no other own pool keeps them.
func (s *Scenario) dropUnpricedCloud() {
	pools, nodes := map[string]bool{}, map[string]bool{}
	hasOthers := false
	for _, p := range s.ownPools {
		if !p.Unpriced {
			hasOthers = true
			continue
		}
		pools[p.Name] = true
		for _, node := range p.Nodes() {
			nodes[node] = true
		}
	}
	if len(pools) > 0 && hasOthers {
		s.notef("the cloud pools %s have no price, and are left out; give one under cloud in the configuration", listOf(pools))
		s.dropNodes(nodes)
	}
}

// dropNodesOutOfService drops the nodes that a snapshot blocks with no known end, such as those that are down. Whether
// they were down during the history is not known. So it keeps those without which the jobs could not have run as they did.
func (s *Scenario) dropNodesOutOfService(fleet *model.Snapshot) {
	toDrop := map[string]bool{}
	for _, b := range fleet.Blocks {
		if b.GPUs == 0 && !b.From.After(fleet.Now) && b.Until.Sub(fleet.Now) >= endlessBlock {
			for _, node := range b.Nodes {
				toDrop[node] = true
			}
		}
	}
	if len(toDrop) == 0 {
		return
	}
	if slices.ContainsFunc(s.Jobs, func(job Job) bool { return job.Started.IsZero() }) {
		s.notef("nodes that are out of service in the snapshot take part, since without real starts nothing shows that they were down: %s", listOf(toDrop))
		return
	}
	// Each group of jobs that are bound alike must fit its nodes, and all jobs together must fit the fleet.
	groups := map[string][]*Job{}
	var all []*Job
	for i := range s.Jobs {
		job := &s.Jobs[i]
		key := fmt.Sprint(job.Site, "\n", job.partition, job.GPUTypes)
		groups[key] = append(groups[key], job)
		all = append(all, job)
	}
	blocked := len(toDrop)
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		s.keepNeededNodes(toDrop, groups[key][0], groups[key])
	}
	s.keepNeededNodes(toDrop, &Job{}, all)
	if len(toDrop) < blocked {
		s.notef("%d nodes that are out of service in the snapshot take part, since the history needed their GPUs", blocked-len(toDrop))
	}
	if len(toDrop) > 0 {
		s.notef("nodes that are out of service in the snapshot are left out, since the history never needed their GPUs: %s", listOf(toDrop))
		s.dropNodes(toDrop)
	}
}

// keepNeededNodes takes nodes off the set toDrop, until the nodes that remain could have held the jobs as they really
// ran. That takes as many GPUs as the jobs held at their peak, and as many nodes as the widest job had. Only the nodes
// of boundLike's site, partition and GPU types count; for an empty Job those are all own nodes.
func (s *Scenario) keepNeededNodes(toDrop map[string]bool, boundLike *Job, jobs []*Job) {
	// gpus and nodes count what is still lacking.
	gpus, nodes := mostGPUsAtOnce(jobs), 0
	for _, job := range jobs {
		nodes = max(nodes, job.Nodes)
	}
	inPartition := map[string]bool{}
	for _, node := range s.partitions[boundLike.partition] {
		inPartition[node] = true
	}
	gpusOfCandidate := map[string]int{}
	for site, p := range s.ownPools {
		if boundLike.Site != "" && boundLike.Site != site.Name || boundLike.GPUTypes != nil && !slices.Contains(boundLike.GPUTypes, p.GPUType) {
			continue
		}
		for _, node := range p.Nodes() {
			switch {
			case boundLike.partition != "" && !inPartition[node]:
			case toDrop[node]:
				gpusOfCandidate[node] = p.GPUsPerNode
			default:
				gpus -= p.GPUsPerNode
				nodes--
			}
		}
	}
	for _, node := range slices.Sorted(maps.Keys(gpusOfCandidate)) {
		if gpus > 0 || nodes > 0 {
			gpus -= gpusOfCandidate[node]
			nodes--
			delete(toDrop, node)
		}
	}
}

// mostGPUsAtOnce returns the most GPUs that some jobs really held at one time.
func mostGPUsAtOnce(jobs []*Job) int {
	type change struct {
		at   time.Time
		gpus int
	}
	var changes []change
	for _, job := range jobs {
		changes = append(changes, change{job.Started, job.GPUs}, change{job.Started.Add(job.Runtime), -job.GPUs})
	}
	// At one moment, the ends come before the starts.
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.gpus, b.gpus)) })
	held, most := 0, 0
	for _, c := range changes {
		held += c.gpus
		most = max(most, held)
	}
	return most
}

// dropNodes takes nodes out of the sites and the partitions, and with them any rack or pool that has no others. It
// copies what it changes, since the sites are shared with the caller's snapshot.
func (s *Scenario) dropNodes(drop map[string]bool) {
	without := func(nodes []string) []string {
		return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return drop[node] })
	}
	s.Sites = slices.Clone(s.Sites)
	for i := range s.Sites {
		pools := slices.Clone(s.Sites[i].Pools)
		for k := range pools {
			pools[k].NodeResources = maps.Clone(pools[k].NodeResources)
			maps.DeleteFunc(pools[k].NodeResources, func(node string, _ model.Resources) bool { return drop[node] })
			racks := slices.Clone(pools[k].Racks)
			for r := range racks {
				racks[r].Nodes = without(racks[r].Nodes)
			}
			pools[k].Racks = slices.DeleteFunc(racks, func(rack model.Rack) bool { return len(rack.Nodes) == 0 })
		}
		s.Sites[i].Pools = slices.DeleteFunc(pools, func(p model.Pool) bool { return len(p.Racks) == 0 })
	}
	for name, nodes := range s.partitions {
		s.partitions[name] = without(nodes)
	}
}
