package translate

import (
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// notListed is the reason for a block or an occupant that stands for jobs which Dayahead cannot see.
const notListed = "in use by jobs that are not listed"

// blockUnexplained takes out of the plan what nodes report as in use beyond what the listed jobs hold. If a node reports
// 6 GPUs in use and its jobs hold 4, then 2 are blocked. CPUs, memory and other GRES become an occupant likewise.
//
// It returns the nodes on which only jobs that Dayahead cannot see explain the difference. A host is a node as Slurm
// knows it, and has a model node for each type of its GPUs.
func (t *translator) blockUnexplained() (withHiddenJobs []string) {
	for _, h := range t.hosts {
		resources := h.unexplainedResources()
		t.occupy(h.modelNodes, model.Occupant{Resources: resources, Reason: notListed})
		// wholeGPUs has the whole GPUs in use on each model node.
		wholeGPUs := h.gpusByNode(h.used)
		shardGPUs := h.gpusWithShardsInUse()
		for i, node := range h.modelNodes {
			hidden := min(wholeGPUs[i], node.gpus) - node.heldGPUs
			if hidden > 0 {
				t.block(node, model.Block{GPUs: hidden, InUse: true, Reason: notListed})
			}
			if hidden > 0 || resources != nil {
				withHiddenJobs = append(withHiddenJobs, node.name)
			}
			// Listed jobs may have their shards on more GPUs than those shards are worth.
			shardGPUsHere := min(shardGPUs, max(0, node.gpus-wholeGPUs[i]))
			shardGPUs -= shardGPUsHere
			if more := shardGPUsHere - roundUpGPUs(node.heldShares); more > 0 {
				t.block(node, model.Block{GPUs: more, InUse: true, Reason: "in use as shards"})
			}
		}
	}
	return withHiddenJobs
}

// unexplainedResources returns what is in use on the host beside GPUs, beyond what the listed jobs hold. It returns nil
// if there is nothing, or if the figures of those jobs are too rough to tell.
func (h *host) unexplainedResources() model.Resources {
	if h.held.rough {
		return nil
	}
	rest := model.Resources{
		model.MilliCPUs: milli(max(0, min(h.CPUsUsed, h.CPUs)-h.held.cpus)),
		model.MemoryMB:  max(0, min(int64(h.MemoryUsed), h.countedMemory())-int64(h.held.memory)),
	}
	for name, used := range h.otherUsed {
		if h.consumes(name) {
			// A job that is known to hold 2 of "nic" may hold them as "nic:ib".
			untyped, _, _ := strings.Cut(name, ":")
			rest[name] = max(0, min(used-h.held.gres[name], h.otherUsed[untyped]-h.held.gres[untyped]))
		}
	}
	return withoutZeros(rest)
}

// gpusWithShardsInUse counts the GPUs that cannot be given out whole, since a shard or an MPS share of each is in use.
// Slurm does not always say which GPUs those are, so the count is at least what the shards in use are worth.
func (h *host) gpusWithShardsInUse() int {
	named := 0
	for _, r := range h.used {
		if r.IsShare() {
			named += r.GPUsTouched()
		}
	}
	return max(named, roundUpGPUs(h.sharedGPUs(h.used)))
}

// LessUsed takes two readings of the nodes. It returns a copy of the first, in which each node's CPUs, memory and GRES in
// use are lowered to the second's where those are less. So a job that ended between the reads does not look hidden.
func LessUsed(first, second []record.Node) []record.Node {
	later := make(map[string]record.Node, len(second))
	for _, node := range second {
		later[node.Name] = node
	}
	nodes := slices.Clone(first)
	for i, node := range nodes {
		if again, ok := later[node.Name]; ok {
			nodes[i].CPUsUsed = min(node.CPUsUsed, again.CPUsUsed)
			nodes[i].MemoryUsed = min(node.MemoryUsed, again.MemoryUsed)
			nodes[i].GRESUsed = notation.LesserUse(node.GRESUsed, again.GRESUsed)
		}
	}
	return nodes
}
