package translate

import (
	"fmt"
	"slices"
	"strings"

	"dayahead/model"
)

// milli returns so many CPUs in the unit of [model.MilliCPUs].
func milli(cpus int) int64 { return 1000 * bounded(cpus) }

// bounded clamps a number of CPUs or megabytes to between 0 and maxRequestedOther, so that a faulty record cannot put a
// negative or huge amount into the state.
func bounded(n int) int64 { return int64(min(max(0, n), maxRequestedOther)) }

// countedMemory returns the megabytes that the host's jobs divide among them, or 0 if Slurm does not count them. A node
// whose RealMemory is not set has 1 MB.
func (h *host) countedMemory() int64 {
	if h.Memory <= 1 || h.memoryIgnored {
		return 0
	}
	return int64(h.Memory)
}

// ignoresMemory reports whether Slurm starts jobs without counting their memory. Where its settings are not known, the
// sign of that is that jobs run, and no node has memory allocated.
func (t *translator) ignoresMemory() bool {
	if selects := t.Policy.Settings["SelectTypeParameters"]; selects != "" {
		return !strings.Contains(strings.ToUpper(selects), "MEMORY")
	}
	busy := slices.ContainsFunc(t.hosts, func(h *host) bool { return h.CPUsUsed > 0 })
	return busy && !slices.ContainsFunc(t.hosts, func(h *host) bool { return h.MemoryUsed > 0 })
}

// addResources tells each pool of the state what its nodes have beside GPUs. It goes by what the jobs hold, and so
// must follow observeJobs.
//
// A host is a node as Slurm knows it. If it has two types of GPU it is two nodes of the state, and each gets all of its
// resources, since a job on either may take them all.
func (t *translator) addResources() {
	// A node that lacks a GRES has 0 of it, since in a state a resource that is absent is unlimited.
	var consumed []string
	for _, h := range t.hosts {
		for name := range h.otherGRES {
			if h.gpus > 0 && h.consumes(name) && !slices.Contains(consumed, name) && len(consumed) < maxOtherGRES {
				consumed = append(consumed, name)
			}
		}
	}
	for i, p := range t.pools {
		resources := map[string]model.Resources{}
		for _, node := range p.members {
			resources[node.name] = t.resourcesOf(node.host, consumed)
		}
		setCommonest(&t.state.Sites[0].Pools[i], nodeNames(p.members), resources)
	}
}

// resourcesOf returns what Slurm counts on a host beside GPUs. consumed names the GRES that jobs use up on any host.
func (t *translator) resourcesOf(h *host, consumed []string) model.Resources {
	r := model.Resources{}
	// If the jobs hold more CPUs than the host has, Slurm oversubscribes them by a setting that was not read. The CPUs are
	// then left out, and so unlimited. Rough figures may exceed the host's CPUs without that, and prove nothing.
	if h.CPUs > 0 && (h.held.milliCPUs <= milli(h.CPUs) || h.held.rough) {
		r[model.MilliCPUs] = milli(h.CPUs)
	}
	if h.countedMemory() > 0 {
		r[model.MemoryMB] = h.countedMemory()
	}
	for _, name := range consumed {
		if h.consumes(name) || h.otherGRES[name] == 0 {
			r[name] = h.otherGRES[name]
		}
	}
	for _, p := range t.partitions {
		if p.members[h] && p.cpusOn(h) > 0 {
			r[p.cpusResource()] = int64(p.cpusOn(h))
		}
	}
	return r
}

// setCommonest sets pool.Resources to the resources that most of its nodes have, and pool.NodeResources to those of the
// nodes that differ. resources is by the node's name. The map is changed, and becomes pool.NodeResources.
func setCommonest(pool *model.Pool, nodes []string, resources map[string]model.Resources) {
	texts := make([]string, len(nodes))
	counts := map[string]int{}
	commonest := 0
	for i, node := range nodes {
		texts[i] = fmt.Sprint(resources[node]) // A map prints in the order of its keys.
		counts[texts[i]]++
		if counts[texts[i]] > counts[texts[commonest]] {
			commonest = i
		}
	}
	if common := resources[nodes[commonest]]; len(common) > 0 {
		pool.Resources = common
	}
	for i, node := range nodes {
		if texts[i] == texts[commonest] {
			delete(resources, node)
		}
	}
	if len(resources) > 0 {
		pool.NodeResources = resources
	}
}
