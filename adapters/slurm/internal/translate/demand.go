package translate

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
)

// demand is a request, however it was spelt. Memory is in megabytes.
type demand struct {
	// gpus is the total of whole GPUs, and gpuType is empty for any.
	gpus    int
	gpuType string
	// gpusPerNode is zero if the job leaves it open.
	gpusPerNode, gpusPerTask int
	// nodes is the least that the job runs on. maxNodes is zero if unknown, and Slurm may understate it.
	nodes, maxNodes int

	cpus, cpusPerNode, cpusPerGPU                     int
	memory, memoryPerNode, memoryPerCPU, memoryPerGPU int
	allMemory, exclusive                              bool

	features, required, excluded string
	switches, segment            int
}

// demandOf returns an error, along with all that it could tell, for a request that has no model.
func demandOf(r record.Request) (demand, error) {
	var fault error
	parse := func(list string) notation.Resources {
		resources, err := notation.ParseResources(list)
		fault = cmp.Or(fault, err)
		return resources
	}
	gpus := func(list notation.Resources) int { return list.Sum(notation.Resource.IsGPU) }
	total, perJob, perNode, perSocket, perTask := parse(r.Total).Distinct(), parse(r.PerJob), parse(r.PerNode), parse(r.PerSocket), parse(r.PerTask)
	d := demand{
		gpusPerNode: cmp.Or(gpus(perNode), gpus(perSocket)*max(1, r.SocketsPerNode)), gpusPerTask: gpus(perTask),
		// NodeCount is the upper end of a range, so it serves only where TRES says nothing.
		nodes: cmp.Or(total.Named("node"), r.NodeCount, 1), maxNodes: r.MaxNodes,
		cpus: cmp.Or(total.Named("cpu"), r.CPUs), cpusPerNode: r.CPUsPerNode, cpusPerGPU: parse(r.CPUsPerGPU).Named("gpu"),
		memory: total.Named("mem"), memoryPerNode: r.MemoryPerNode, memoryPerCPU: r.MemoryPerCPU, memoryPerGPU: parse(r.MemoryPerGPU).Named("gpu"),
		allMemory: r.AllMemory, exclusive: r.Exclusive,
		features: r.Features, required: r.Required, excluded: r.Excluded, switches: r.Switches, segment: r.Segment,
	}
	// The products of larger figures could overflow, and so pass for a small request.
	const mostGPUs, mostOfAnything = 1 << 20, 1 << 30
	if max(gpus(total), gpus(perJob), gpus(perNode), gpus(perSocket), d.gpusPerNode, d.gpusPerTask, d.nodes, r.NodeCount, d.cpusPerGPU) > mostGPUs ||
		max(r.TaskCount, d.cpus, d.memoryPerCPU, d.memoryPerGPU) > mostOfAnything {
		return demand{nodes: 1}, errors.New("it asks for more than any cluster has")
	}
	d.gpus = cmp.Or(gpus(total), gpus(perJob), d.gpusPerNode*d.nodes, d.gpusPerTask*max(1, r.TaskCount))
	if r.TasksPerNode > 0 {
		d.nodes = max(d.nodes, divideUp(r.TaskCount, r.TasksPerNode))
	}
	if d.gpusPerNode > 0 {
		d.nodes = max(d.nodes, divideUp(d.gpus, d.gpusPerNode))
		if r.MaxNodes == 0 { // then only Slurm's estimate shows the nodes that --ntasks-per-gpu calls for
			d.nodes = max(d.nodes, r.NodeCount)
		}
	}

	asked := slices.Concat(total, perJob, perNode, perSocket, perTask)
	var types []string
	for _, res := range asked {
		if res.IsGPU() && res.Type != "" && res.Count > 0 && !slices.Contains(types, res.Type) {
			types = append(types, res.Type)
		}
	}
	switch {
	case fault != nil:
		return d, errors.New("its request cannot be read: " + fault.Error())
	case asked.Sum(notation.Resource.IsSlice) > 0:
		d.gpus = cmp.Or(gpus(perJob), d.gpusPerNode*d.nodes) // TRES may count the slices as untyped GPUs
		return d, errors.New("it asks for MIG slices, and a slice is not a GPU")
	case asked.Sum(notation.Resource.IsShare) > 0:
		return d, errors.New("it asks for shards of a GPU")
	case len(types) > 1:
		return d, errors.New("it asks for several types of GPU at once: " + strings.Join(types, ", "))
	case len(types) == 1:
		d.gpuType = types[0]
	}
	return d, nil
}

// need is what a job takes of each of its nodes.
type need struct{ gpus, cpus, memory int }

// on returns the need when the job is spread over so many nodes.
func (d demand) on(nodes int) need {
	n := need{gpus: cmp.Or(d.gpusPerNode, divideUp(d.gpus, nodes))}
	if d.gpusPerNode == 0 && d.gpusPerTask > 0 {
		n.gpus = divideUp(n.gpus, d.gpusPerTask) * d.gpusPerTask
	}
	n.cpus = max(d.cpusPerNode, divideUp(d.cpus, nodes), d.cpusPerGPU*n.gpus)
	// With --mem-per-gpu, Slurm repeats the figure as memory per node.
	n.memory = cmp.Or(d.memoryPerGPU*n.gpus, d.memoryPerCPU*n.cpus, d.memoryPerNode)
	return n
}

// fits reports whether a node is large enough.
func (n need) fits(p *part) bool { return n.gpus <= p.gpus && n.fitsHost(p.host) }

func (n need) fitsHost(h *host) bool {
	return (h.CPUs == 0 || n.cpus <= h.CPUs) && (h.Memory <= 1 || n.memory <= h.Memory)
}

// takes returns how many of a node's GPUs the job would take up.
func (f *fleet) takes(d demand, nodes int, p *part) int {
	if d.exclusive || d.allMemory && !f.memoryIgnored {
		return p.gpus
	}
	n := d.on(nodes)
	if n.memory == 0 {
		n.memory = d.memory / nodes // what the cluster's default comes to
	}
	return min(p.gpus, max(1, n.gpus, whole(f.share(p.host, n.cpus, n.memory))))
}
