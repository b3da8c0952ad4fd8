package translate

import (
	"math"
	"slices"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// blockUnexplained blocks what nodes report as in use beyond what the listed jobs hold. If a node reports 6 GPUs in
// use and its jobs hold 4, then 2 are blocked. CPUs and memory count too, as the GPUs that they are worth.
//
// It returns the nodes that have such a difference and no shards in use. There, only jobs that Dayahead cannot see
// explain it. A host is a node as Slurm knows it, and has a model node for each type of its GPUs.
func (t *translator) blockUnexplained() (withHiddenJobs []string) {
	for _, h := range t.hosts {
		// wholeGPUs has the whole GPUs in use on each model node.
		wholeGPUs := h.gpusByNode(h.used)
		shardGPUs := h.gpusWithShardsInUse()
		// unexplainedWorth is how many GPUs the host's CPUs and memory in use are worth, beyond the listed jobs. Each of
		// those counts with the larger of its GPUs and the worth of its CPUs and memory. The figure is rounded down
		// below, since an older Slurm's figures by job are rough.
		unexplainedWorth := t.gpuEquivalent(h, h.CPUsUsed, h.MemoryUsed)
		for _, node := range h.modelNodes {
			unexplainedWorth -= node.heldWorth
		}
		for i, node := range h.modelNodes {
			shardGPUsHere := min(shardGPUs, max(0, node.gpus-wholeGPUs[i]))
			shardGPUs -= shardGPUsHere
			byGPUs := wholeGPUs[i] + shardGPUsHere - roundUpGPUs(node.heldGPUs)
			byCPUsAndMemory := int(math.Floor(unexplainedWorth*float64(node.gpus)/float64(h.gpus) + roundingTolerance))
			unexplained := min(max(byGPUs, byCPUsAndMemory), node.gpus)
			switch {
			case unexplained <= 0:
			case shardGPUsHere > 0:
				t.block(node, model.Block{GPUs: unexplained, Reason: "in use as shards"})
			default:
				t.block(node, model.Block{GPUs: unexplained, Reason: "in use by jobs that are not listed"})
				withHiddenJobs = append(withHiddenJobs, node.name)
			}
		}
	}
	return withHiddenJobs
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

// LessUsed takes two readings of the nodes. It returns a copy of the first, in which each node's CPUs, memory and GPUs in
// use are lowered to the second's where those are less. So a job that ended between the reads does not look hidden.
func LessUsed(first, second []record.Node) []record.Node {
	later := make(map[string]record.Node, len(second))
	for _, node := range second {
		later[node.Name] = node
	}
	gpus := func(node record.Node) int {
		used, _ := notation.ParseResources(node.GRESUsed) // A list that cannot be read is reported with its node.
		return used.Named("gpu")
	}
	nodes := slices.Clone(first)
	for i, node := range nodes {
		if again, ok := later[node.Name]; ok {
			nodes[i].CPUsUsed = min(node.CPUsUsed, again.CPUsUsed)
			nodes[i].MemoryUsed = min(node.MemoryUsed, again.MemoryUsed)
			if gpus(again) < gpus(node) {
				nodes[i].GRESUsed = again.GRESUsed
			}
		}
	}
	return nodes
}
