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
	// gres has the GPUs and their shares, and otherGRES the amounts of all other GRES.
	gres      notation.Resources
	otherGRES map[string]int64
	// rough says that the CPUs or the memory are only an estimate.
	rough bool
}

// allocationsOf returns what a job was given of each of its hosts. Where Slurm gives no figures by node, the totals
// are spread evenly, and where it gives no totals, the job has what it asked for. With an error it still returns all
// that it could tell.
func allocationsOf(job *record.Job) ([]allocation, error) {
	hostNames, err := hostlist.Expand(job.Nodes)
	total, errTotal := notation.ParseResources(job.Allocated)
	err = cmp.Or(err, errTotal)
	total = total.Distinct()
	d, _ := demandOf(job.Request)              // An error is reported with the job.
	if total.Named("gpu") == 0 && d.gpus > 0 { // A site need not count GPUs among its TRES.
		total = append(total, notation.Resource{Name: "gpu", Type: d.gpuType, Count: int64(d.gpus)})
	}
	perNode := job.NodeAllocations
	nodeCount := max(1, len(hostNames), len(perNode), total.Named("node"))
	asked := d.perNode(nodeCount)
	even := record.NodeAllocation{CPUs: divideUp(total.Named("cpu"), nodeCount), Memory: total.Named("mem") / nodeCount}
	if even.CPUs == 0 {
		even = record.NodeAllocation{CPUs: asked.cpus, Memory: asked.memory}
	}
	// The totals of a job on one node are exact, and the cores that Slurm lists before 24.05 are not always so.
	rough := nodeCount > 1 && (len(perNode) == 0 || perNode[0].CPUs == 0)
	if len(perNode) == 1 && nodeCount == 1 && perNode[0].CPUs == 0 && total.Named("cpu") > 0 {
		perNode = []record.NodeAllocation{{Node: perNode[0].Node, CPUs: even.CPUs, Memory: perNode[0].Memory}}
	}
	if len(perNode) == 0 {
		for _, name := range hostNames {
			even.Node = name
			perNode = append(perNode, even)
		}
	}
	askedGRES := d.otherGRES.parse().amounts(asked.tasks, nodeCount)
	var allocations []allocation
	for i, onNode := range perNode {
		// A completing job has let go of some of its nodes.
		if len(hostNames) > 0 && len(hostNames) < len(perNode) && !slices.Contains(hostNames, onNode.Node) {
			continue
		}
		alloc := allocation{onNode, evenShare(total, i, max(len(perNode), total.Named("node"))), askedGRES, rough}
		// Slurm's own GRES list for each node is better than the even share.
		if len(job.GRES) == len(perNode) {
			exact, errExact := notation.ParseResources(job.GRES[i])
			other, errOther := notation.ParseOtherGRES(job.GRES[i])
			err = cmp.Or(err, errExact, errOther)
			if errExact == nil {
				alloc.gres = exact
			}
			if len(other) > 0 {
				alloc.otherGRES = other.Amounts()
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
