package translate

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
)

// demand is what a job asks for, in one form however its owner spelt it. Memory is in megabytes, and a figure that
// is not given is zero. It is comparable, so that it can be a key.
type demand struct {
	// gpus is the total of whole GPUs, and gpuType is empty for any.
	gpus    int
	gpuType string
	// gpusPerNode and gpusPerTask are zero if the job leaves them to Slurm.
	gpusPerNode, gpusPerTask int
	// nodes is the fewest that the job runs on. maxNodes is zero if unknown, and Slurm may understate it.
	nodes, maxNodes int

	// tasks and cpus are totals for the job.
	tasks, cpus, cpusPerNode, cpusPerGPU      int
	memoryPerNode, memoryPerCPU, memoryPerGPU int
	// usualMemory is the job's total for each of its nodes. It counts only if the job shows no other figure.
	usualMemory int
	// allMemory is --mem=0, and exclusive is --exclusive. keptApart says that the job shares nodes only with jobs of its
	// own user or MCS label.
	allMemory, exclusive, keptApart bool
	otherGRES                       gresLists
	socketsPerNode                  int
	layout                          record.Layout
	// floating names the floating reservations that the job's time limit reaches, joined with commas.
	floating string

	// features is --constraint. required and excluded are the host lists of --nodelist and --exclude.
	features, required, excluded string
	// locality is what the job asks of the topology.
	locality record.Locality
}

// demandOf works out a job's demand. For a request that the plan cannot model, such as MIG slices, it returns an
// error that is the reason to leave the job alone, together with as much of the demand as it could tell.
func demandOf(r record.Request) (demand, error) {
	var fault error
	parse := func(list string) notation.Resources {
		resources, err := notation.ParseResources(list)
		fault = cmp.Or(fault, err)
		return resources
	}
	gpus := func(list notation.Resources) int { return list.Sum(notation.Resource.IsGPU) }
	// Distinct keeps a typed GPU from also counting in the list's untyped entry.
	total := parse(r.Total).Distinct()
	perJob := parse(r.PerJob)
	perNode := parse(r.PerNode)
	perSocket := parse(r.PerSocket)
	perTask := parse(r.PerTask)
	d := demand{
		gpusPerNode: cmp.Or(gpus(perNode), gpus(perSocket)*max(1, r.SocketsPerNode)),
		gpusPerTask: gpus(perTask),
		// For --nodes=2-4, NodeCount is the upper end. So it serves only where the TRES list has no count of nodes.
		nodes:          cmp.Or(total.Named("node"), r.NodeCount, 1),
		maxNodes:       r.MaxNodes,
		cpus:           cmp.Or(total.Named("cpu"), r.CPUs),
		cpusPerNode:    r.CPUsPerNode,
		tasks:          r.TaskCount,
		layout:         r.Layout,
		socketsPerNode: r.SocketsPerNode,
		// Slurm writes a figure per GPU as the count of a "gpu" entry, here and in MemoryPerGPU.
		cpusPerGPU:    parse(r.CPUsPerGPU).Named("gpu"),
		memoryPerNode: r.MemoryPerNode,
		memoryPerCPU:  r.MemoryPerCPU,
		memoryPerGPU:  parse(r.MemoryPerGPU).Named("gpu"),
		allMemory:     r.AllMemory,
		exclusive:     r.Exclusive,
		features:      r.Features,
		required:      r.Required,
		excluded:      r.Excluded,
		locality:      r.Locality,
	}
	largestGPUFigure := max(gpus(total), gpus(perJob), gpus(perNode), gpus(perSocket),
		d.gpusPerNode, d.gpusPerTask, d.nodes, r.NodeCount, d.cpusPerGPU)
	largestOtherFigure := max(r.TaskCount, d.cpus, d.cpusPerNode, d.memoryPerNode, d.memoryPerCPU, d.memoryPerGPU)
	if largestGPUFigure > maxRequestedGPUs || largestOtherFigure > maxRequestedOther {
		return demand{nodes: 1}, errors.New("it asks for more than any cluster has")
	}
	d.usualMemory = total.Named("mem") / d.nodes
	// The total may be from before Slurm raised the CPUs of a task for MaxMemPerCPU. Under --overcommit it is less than
	// the tasks, which then share their CPUs.
	if d.cpus >= d.tasks {
		d.cpus = max(d.cpus, d.tasks*r.CPUsPerTask)
	} else if d.cpus > 0 {
		d.tasks = 0
	}
	var errGRES error
	d.otherGRES, errGRES = gresListsOf(r)
	fault = cmp.Or(fault, errGRES)
	d.gpus = cmp.Or(gpus(total), gpus(perJob), d.gpusPerNode*d.nodes, d.gpusPerTask*max(1, r.TaskCount))
	if r.TasksPerNode > 0 {
		d.nodes = max(d.nodes, divideUp(r.TaskCount, r.TasksPerNode))
	}
	if d.gpusPerNode > 0 {
		d.nodes = max(d.nodes, divideUp(d.gpus, d.gpusPerNode))
		// Only Slurm's estimate shows the nodes that --ntasks-per-gpu calls for. Such a job has no maximum, or from 26.05
		// one of a node for each task. For a range, the estimate is the upper end, cut to the partition's nodes.
		if r.MaxNodes == 0 || r.MaxNodes == r.TaskCount && r.NodeCount < r.MaxNodes {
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
		d.gpus = cmp.Or(gpus(perJob), d.gpusPerNode*d.nodes) // TRES may count the slices as untyped GPUs.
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
