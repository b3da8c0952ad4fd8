package translate

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

// allocation is what a job was given of one host, which is a node as Slurm knows it.
type allocation struct {
	record.NodeAllocation
	gres notation.Resources
}

// allocationsOf returns what a job was given of each of its hosts. Where Slurm gives no figures by node, the totals
// are spread evenly. With an error it still returns all that it could tell.
func allocationsOf(job *record.Job) ([]allocation, error) {
	hostNames, err := hostlist.Expand(job.Nodes)
	total, errTotal := notation.ParseResources(job.Allocated)
	err = cmp.Or(err, errTotal)
	total = total.Distinct()
	if total.Named("gpu") == 0 { // A site need not count GPUs among its TRES.
		if d, _ := demandOf(job.Request); d.gpus > 0 {
			total = append(total, notation.Resource{Name: "gpu", Type: d.gpuType, Count: int64(d.gpus)})
		}
	}
	perNode := job.NodeAllocations
	if len(perNode) == 0 {
		nodeCount := max(1, len(hostNames), total.Named("node"))
		for _, name := range hostNames {
			perNode = append(perNode, record.NodeAllocation{
				Node:   name,
				CPUs:   divideUp(total.Named("cpu"), nodeCount),
				Memory: total.Named("mem") / nodeCount,
			})
		}
	}
	var allocations []allocation
	for i, onNode := range perNode {
		// A completing job has let go of some of its nodes.
		if len(hostNames) > 0 && len(hostNames) < len(perNode) && !slices.Contains(hostNames, onNode.Node) {
			continue
		}
		alloc := allocation{onNode, evenShare(total, i, max(len(perNode), total.Named("node")))}
		// Slurm's own GRES list for each node is better than the even share.
		if len(job.GRES) == len(perNode) {
			exact, errExact := notation.ParseResources(job.GRES[i])
			err = cmp.Or(err, errExact)
			if errExact == nil {
				alloc.gres = exact
			}
		}
		allocations = append(allocations, alloc)
	}
	if err != nil {
		err = fmt.Errorf("what it holds cannot be read: %w", err)
	}
	return allocations, err
}

// evenShare returns the GPUs, MIG slices and shards of a total that fall on one of nodeCount nodes. node counts from
// 0. The first nodes get the remainder: 7 GPUs on 2 nodes are 4 and 3.
func evenShare(total notation.Resources, node, nodeCount int) notation.Resources {
	var share notation.Resources
	for _, r := range total {
		if r.Name == "gpu" || r.IsShare() {
			r.Count = (r.Count + int64(nodeCount-1-node)) / int64(nodeCount)
			share = append(share, r)
		}
	}
	return share
}

// holds converts a job's allocations into what it holds of model nodes, and returns the model node of each hold. A
// model node is a host's GPUs of one type. live says that the job has not ended; each model node then adds the hold
// to its totals.
func (f *fleet) holds(allocations []allocation, live bool) (holds []model.Hold, modelNodes []*modelNode) {
	for _, alloc := range allocations {
		h := f.hostByName[alloc.Node]
		if h == nil {
			continue
		}
		// share is how many GPUs the job's CPUs and memory are worth. counts has its whole GPUs on each model node,
		// and shared is how many GPUs its shards are worth.
		share := f.gpuEquivalent(h, cmp.Or(alloc.CPUs, alloc.Cores*max(1, h.Threads)), alloc.Memory)
		counts := h.gpusByNode(alloc.gres)
		shared := h.sharedGPUs(alloc.gres)
		// On a host with two types of GPU, the job's CPUs and memory count against the model nodes on which it has
		// GPUs. Only what exceeds those nodes counts against the others.
		ownNodesGPUs := 0
		for i, node := range h.modelNodes {
			if counts[i] > 0 {
				ownNodesGPUs += node.gpus
			}
		}
		for i, node := range h.modelNodes {
			gpus := float64(counts[i]) + shared*float64(node.gpus)/float64(h.gpus)
			var cpuAndMemoryShare float64
			if counts[i] > 0 {
				cpuAndMemoryShare = min(share, float64(ownNodesGPUs)) * float64(node.gpus) / float64(ownNodesGPUs)
			} else {
				cpuAndMemoryShare = max(0, share-float64(ownNodesGPUs)) * float64(node.gpus) / float64(h.gpus-ownNodesGPUs)
			}
			hold := model.Hold{Node: node.name, GPUs: counts[i], Share: max(gpus, cpuAndMemoryShare)}
			if hold.Share == 0 {
				continue
			}
			holds = append(holds, hold)
			modelNodes = append(modelNodes, node)
			if live {
				node.heldGPUs += gpus
				node.heldWorth += hold.Share
			}
		}
	}
	return holds, modelNodes
}

// irregularReason says why a running job cannot be planned, if it does not hold the same number of whole GPUs on
// each of its nodes, all in one pool. Otherwise it returns "".
func irregularReason(allocations []allocation, holds []model.Hold, modelNodes []*modelNode) string {
	gpus := 0
	for _, alloc := range allocations {
		if alloc.gres.Sum(notation.Resource.IsSlice) > 0 {
			return "it runs on MIG slices, and a slice is not a GPU"
		}
		gpus += alloc.gres.Sum(notation.Resource.IsGPU)
	}
	switch {
	case gpus == 0:
		return "it uses no GPU"
	case len(holds) == 0:
		return "it runs on nodes that are not in the fleet"
	}
	for i, hold := range holds {
		if modelNodes[i].pool != modelNodes[0].pool {
			return fmt.Sprintf("it runs across pools (%s and %s)", modelNodes[0].pool.name, modelNodes[i].pool.name)
		}
		if hold.GPUs != holds[0].GPUs {
			return fmt.Sprintf("it has %d GPUs on %s but %d on %s", holds[0].GPUs, holds[0].Node, hold.GPUs, hold.Node)
		}
	}
	if len(holds) != len(allocations) {
		return "it also runs on nodes that are not in the fleet"
	}
	return ""
}
