package translate

import (
	"cmp"
	"strings"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// nodeNeed is what a job needs on each of its nodes. Memory is in megabytes.
type nodeNeed struct{ gpus, tasks, cpus, memory int }

// perNode returns what the job asks of each node when it is spread evenly over so many nodes.
func (d *demand) perNode(nodes int) nodeNeed {
	n := nodeNeed{gpus: cmp.Or(d.gpusPerNode, divideUp(d.gpus, nodes))}
	// A task cannot span nodes, so GPUs and CPUs are rounded up to whole tasks.
	if d.gpusPerNode == 0 && d.gpusPerTask > 0 {
		n.gpus = roundUp(n.gpus, d.gpusPerTask)
	}
	cpusPerTask := max(1, d.layout.CPUsPerTask)
	n.cpus = max(1, d.cpusPerNode, roundUp(divideUp(d.cpus, nodes), cpusPerTask), d.cpusPerGPU*n.gpus)
	n.tasks = max(1, divideUp(d.tasks, nodes))
	n.memory = d.memoryFor(n.gpus, n.cpus)
	return n
}

// resources returns the need in the form of a state, without its GPUs.
func (n nodeNeed) resources() model.Resources {
	return withoutZeros(model.Resources{model.MilliCPUs: milli(n.cpus), model.MemoryMB: bounded(n.memory)})
}

// memoryFor returns the megabytes that the job gets of a node on which it has so many GPUs and CPUs.
func (d *demand) memoryFor(gpus, cpus int) int {
	// With --mem-per-gpu, Slurm repeats the figure as memory per node, so the figure per GPU must go first.
	return cmp.Or(d.memoryPerGPU*gpus, d.memoryPerCPU*cpus, d.memoryPerNode, d.usualMemory)
}

// inPartition returns the demand with a partition's defaults and rules. Slurm writes those of one partition into a
// job's record, some only once it has tried to start the job. several says that the job has other partitions too.
func (d *demand) inPartition(p *partition, several bool) demand {
	in := *d
	in.exclusive = d.exclusive || p.Exclusive
	in.keptApart = d.keptApart || p.ExclusiveUser
	if d.cpusPerGPU == 0 && !d.layout.CPUsGiven {
		in.cpusPerGPU = p.DefCPUsPerGPU
	}
	if d.layout.MemoryGiven || d.memoryPerGPU > 0 {
		return in
	}
	showsNone := d.memoryPerCPU == 0 && d.memoryPerNode == 0
	switch {
	case p.DefMemPerGPU > 0 && d.gpus > 0:
		in.memoryPerGPU = p.DefMemPerGPU
		in.allMemory = false
	case (several || showsNone) && p.DefMemPerCPU+p.DefMemPerNode > 0:
		in.memoryPerCPU = p.DefMemPerCPU
		in.memoryPerNode = p.DefMemPerNode
		in.allMemory = false
	}
	return in
}

// onHost returns what Slurm would give the job of one host, if the job asks n of each node. A host is a node as Slurm
// knows it.
func (d *demand) onHost(n nodeNeed, h *host, rules record.Sizing) nodeNeed {
	if rules.MaxMemPerCPU > 0 && d.memoryPerGPU == 0 {
		// Slurm adds CPUs until the memory for each is within the maximum. The memory stays as it was.
		if cpus := divideUp(n.memory, rules.MaxMemPerCPU); cpus > n.cpus {
			n.cpus = h.wholeCores(cpus)
			return n
		}
	}
	// The job gets whole cores, even if it uses only some threads of each. Memory goes by the threads that it uses.
	threads := min(h.cpusPerCore(), cmp.Or(d.layout.ThreadsPerCore, h.cpusPerCore()))
	cores := divideUp(n.cpus, threads)
	tasksPerCore := d.layout.TasksPerCore
	if tasksPerCore == 0 && strings.Contains(rules.Select, "ONE_TASK_PER_CORE") {
		tasksPerCore = 1
	}
	if tasksPerCore > 0 {
		cores = max(cores, divideUp(n.tasks, tasksPerCore)*divideUp(max(1, d.layout.CPUsPerTask), threads))
	}
	allCores := h.CPUs / h.cpusPerCore()
	switch {
	case d.exclusive:
		cores = max(cores, allCores)
	case strings.Contains(rules.Select, "SOCKET") && h.CoresPerSocket > 0 && cores <= allCores:
		cores = min(roundUp(cores, h.CoresPerSocket), allCores)
	}
	n.cpus = cores * h.cpusPerCore()
	n.memory = d.memoryFor(n.gpus, cores*threads)
	if d.allMemory {
		n.memory = h.Memory
	}
	return n
}

// cpusPerCore returns how many of the host's CPUs make a core. A site may count cores as CPUs although they have threads.
func (h *host) cpusPerCore() int {
	if h.CPUs <= h.Sockets*h.CoresPerSocket {
		return 1
	}
	return max(1, h.Threads)
}

// wholeCores rounds CPUs up to whole cores of the host.
func (h *host) wholeCores(cpus int) int { return roundUp(cpus, h.cpusPerCore()) }

// hasCPUs and hasMemory report whether a host has so much. A figure that the host does not tell counts as enough. For
// memory that includes 1 MB, which is Slurm's default.
func (h *host) hasCPUs(cpus int) bool        { return h.CPUs == 0 || cpus <= h.CPUs }
func (h *host) hasMemory(megabytes int) bool { return h.Memory <= 1 || megabytes <= h.Memory }

// couldHold reports whether a host has the CPUs and the memory that the job needs of each node, however far it is spread.
func (h *host) couldHold(d *demand) bool {
	return h.hasCPUs(d.cpusPerNode) && h.hasMemory(d.memoryPerNode)
}

func roundUp(n, unit int) int { return divideUp(n, unit) * unit }
