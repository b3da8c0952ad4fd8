package translate

import "cmp"

// nodeNeed is what a job needs on each of its nodes. Memory is in megabytes.
type nodeNeed struct{ gpus, cpus, memory int }

// perNode returns what the job needs on each node when it is spread over so many nodes.
func (d demand) perNode(nodes int) nodeNeed {
	n := nodeNeed{gpus: cmp.Or(d.gpusPerNode, divideUp(d.gpus, nodes))}
	if d.gpusPerNode == 0 && d.gpusPerTask > 0 {
		// A task cannot span nodes, so the GPUs are rounded up to whole tasks.
		n.gpus = divideUp(n.gpus, d.gpusPerTask) * d.gpusPerTask
	}
	n.cpus = max(d.cpusPerNode, divideUp(d.cpus, nodes), d.cpusPerGPU*n.gpus)
	// With --mem-per-gpu, Slurm repeats the figure as memory per node, so the figure per GPU must go first.
	n.memory = cmp.Or(d.memoryPerGPU*n.gpus, d.memoryPerCPU*n.cpus, d.memoryPerNode)
	return n
}

// fits reports whether a node has enough GPUs, and its host enough CPUs and memory. A host is a node as Slurm knows
// it, and a modelNode is the host's GPUs of one type.
func (n nodeNeed) fits(node *modelNode) bool { return n.gpus <= node.gpus && n.fitsHost(node.host) }

// fitsHost reports whether a host has enough CPUs and memory. A figure that the host does not tell counts as enough.
// For memory that includes 1 MB, which is Slurm's default.
func (n nodeNeed) fitsHost(h *host) bool {
	return (h.CPUs == 0 || n.cpus <= h.CPUs) && (h.Memory <= 1 || n.memory <= h.Memory)
}

// gpusTaken returns how many of a node's GPUs the job would keep others from using, if it ran on so many nodes.
// That may be more than it asks for: 1 GPU with half of the CPUs takes up 4 of 8 GPUs, and an exclusive job takes
// up all.
func (f *fleet) gpusTaken(d demand, nodes int, node *modelNode) int {
	if d.exclusive || d.allMemory && !f.memoryIgnored {
		return node.gpus
	}
	n := d.perNode(nodes)
	if n.memory == 0 {
		n.memory = d.memory / nodes // The job names no memory, and its total is the cluster's default.
	}
	return min(node.gpus, max(1, n.gpus, roundUpGPUs(f.gpuEquivalent(node.host, n.cpus, n.memory))))
}
