package translate

import (
	"math"
	"slices"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// blockUnexplained blocks the GPUs that nodes report as in use beyond what the listed jobs hold. If a node reports
// 6 GPUs in use and its jobs hold 4, then 2 are blocked. It returns the nodes on which shards do not explain the
// difference, where some jobs must be hidden from Dayahead.
func (t *translator) blockUnexplained() (nodes []string) {
	for _, h := range t.hosts {
		used := h.gpusByNode(h.used)
		touched := 0
		for _, r := range h.used {
			if r.IsShare() {
				touched += r.GPUsTouched()
			}
		}
		// The GPUs that shards or MPS shares keep from being used whole.
		shared := max(touched, roundUpGPUs(h.sharedGPUs(h.used)))
		// CPUs and memory count in whole GPUs only, since an older Slurm's figures by job are rough.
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

// LessUsed returns the first reading of the nodes, with each node's use lowered to that in the second reading where
// that is less.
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
