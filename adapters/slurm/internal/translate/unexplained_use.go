package translate

import (
	"math"
	"slices"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// blockUnexplained blocks the GPUs that nodes report as in use beyond what the listed jobs hold. If a node reports 6
// GPUs in use and its jobs hold 4, then 2 are blocked. It returns the nodes with such a difference and no shards in
// use, since there some jobs must be hidden from Dayahead.
//
// A host is a node as Slurm knows it, and has a model node for each type of its GPUs.
func (t *translator) blockUnexplained() (nodes []string) {
	for _, h := range t.hosts {
		// used has the whole GPUs in use on each model node. touched counts the GPUs of which a shard or MPS share is
		// in use.
		used := h.gpusByNode(h.used)
		touched := 0
		for _, r := range h.used {
			if r.IsShare() {
				touched += r.GPUsTouched()
			}
		}
		// The GPUs that shards or MPS shares keep from being used whole.
		shared := max(touched, roundUpGPUs(h.sharedGPUs(h.used)))
		// unheldShare is how many GPUs the host's CPUs and memory in use are worth, beyond what the listed jobs take
		// up. It is rounded down below, since an older Slurm's figures by job are rough.
		unheldShare := t.gpuEquivalent(h, h.CPUsUsed, h.MemoryUsed)
		for _, node := range h.modelNodes {
			unheldShare -= node.heldShare
		}
		for i, node := range h.modelNodes {
			sharedHere := min(shared, max(0, node.gpus-used[i]))
			shared -= sharedHere
			byGPUs := used[i] + sharedHere - roundUpGPUs(node.heldGPUs)
			byCPUsAndMemory := int(math.Floor(unheldShare*float64(node.gpus)/float64(h.gpus) + roundingTolerance))
			hidden := max(byGPUs, byCPUsAndMemory)
			hidden = min(hidden, node.gpus)
			switch {
			case hidden <= 0:
			case sharedHere > 0:
				t.block(node, model.Block{GPUs: hidden, Reason: "in use as shards"})
			default:
				t.block(node, model.Block{GPUs: hidden, Reason: "in use by jobs that are not listed"})
				nodes = append(nodes, node.name)
			}
		}
	}
	return nodes
}

// LessUsed takes two readings of the nodes, and returns the first. Each node's CPUs, memory and GPUs in use are the
// lower of the two readings.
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
