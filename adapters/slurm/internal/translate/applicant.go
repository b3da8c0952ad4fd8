package translate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"dayahead/model"
)

// applicant is a job's demand together with its partitions. It tells which nodes fit the job, and what the job would
// take of each. A node here is a modelNode: the GPUs of one type in a host, which is a node as Slurm knows it.
type applicant struct {
	demand
	// tries has the job's partitions, in the order in which Slurm tries them.
	tries []try
	gres  gresDemand
}

// try is one partition in which Slurm tries to start a job, with the job's demand under that partition's defaults.
type try struct {
	demand
	partition *partition
}

// mostNodes returns over how many nodes the job may be spread in the partition. It is never fewer than the job names,
// since its QOS may lift the partition's MaxNodes.
func (in *try) mostNodes() int {
	if !in.partition.MaxNodes.Set {
		return math.MaxInt
	}
	return max(in.nodes, in.partition.MaxNodes.Int())
}

// grant is what a job would get of one node. Its try is the partition in which the job would run there.
type grant struct {
	nodeNeed
	*try
}

// applicantOf returns the applicant for a demand. partitions names the job's partitions, joined with commas.
func (t *translator) applicantOf(d demand, partitions string) *applicant {
	a := &applicant{demand: d, gres: d.otherGRES.parse()}
	names := strings.Split(partitions, ",")
	for _, name := range names {
		p := t.partitionNamed(name)
		a.tries = append(a.tries, try{d.inPartition(p, len(names) > 1), p})
	}
	// A job's only partition may narrow its range of nodes: --nodes=2-8 under MinNodes=4 runs on at least 4.
	if least := a.tries[0].partition.MinNodes; len(names) == 1 && least <= d.maxNodes {
		a.nodes = max(a.nodes, least)
	}
	slices.SortStableFunc(a.tries, func(x, y try) int { return cmp.Compare(y.partition.Tier, x.partition.Tier) })
	return a
}

// takesWholeNodes reports whether the job gets whole nodes in any of its partitions.
func (a *applicant) takesWholeNodes() bool {
	return slices.ContainsFunc(a.tries, func(in try) bool { return in.exclusive })
}

// shortfall is something of which a node has too little, and how much of it the job needs. The two fields fill the
// sentence "it needs 96 CPUs on each of 2" in lackReason, which is why some values of what end in a comma.
type shortfall struct {
	amount int64
	what   string
}

// on returns what the job would get of node if it were spread over nodeCount nodes. It goes by the first of the job's
// partitions in which the node fits, and short is then the zero value. If there is none, short says what the node lacks.
// g.try is nil if no partition both has the node and allows nodeCount nodes.
func (a *applicant) on(node *modelNode, nodeCount int) (g grant, short shortfall) {
	short = shortfall{1, "node of its partitions"}
	for i := range a.tries {
		in := &a.tries[i]
		if !in.partition.has(node.host) || nodeCount > in.mostNodes() {
			continue
		}
		g = grant{in.onHost(in.perNode(nodeCount), node.host, in.partition.Sizing), in}
		short = a.shortfallOn(node, g, nodeCount)
		if short.what == "" {
			break
		}
	}
	return g, short
}

// shortfallOn returns the first thing of which a node has less than a grant, or the zero value.
func (a *applicant) shortfallOn(node *modelNode, g grant, nodeCount int) shortfall {
	h := node.host
	p := g.partition
	maxTasks := a.layout.TasksPerSocket * h.Sockets
	switch {
	case g.gpus > node.gpus || g.gpus == 0 && !g.exclusive:
		return shortfall{int64(g.gpus), "GPUs"}
	case !h.hasCPUs(g.cpus):
		return shortfall{int64(g.cpus), "CPUs"}
	case !h.hasMemory(g.memory):
		return shortfall{int64(g.memory), "MB of memory"}
	case p.cpusOn(h) > 0 && g.cpus > p.cpusOn(h) && !g.exclusive:
		return shortfall{int64(g.cpus), "CPUs, more than its partition allows,"}
	case p.MaxMemPerNode > 0 && g.memory > p.MaxMemPerNode && !g.exclusive:
		return shortfall{int64(g.memory), "MB of memory, more than its partition allows,"}
	case maxTasks > 0 && g.tasks > maxTasks:
		return shortfall{int64(g.tasks), "tasks, more than its --ntasks-per-socket allows,"}
	}
	for _, name := range a.gres.names {
		if amount := a.gres.perNode(name, g.tasks, nodeCount); amount > h.otherGRES[name] {
			return shortfall{amount, "of the GRES " + name}
		}
	}
	return shortfall{}
}

// fitting returns those of modelNodes that fit the job if it is spread over nodeCount nodes.
func (a *applicant) fitting(modelNodes []*modelNode, nodeCount int) (fit []*modelNode) {
	for _, node := range modelNodes {
		if _, short := a.on(node, nodeCount); short.what == "" {
			fit = append(fit, node)
		}
	}
	return fit
}

// gpusTaken returns how many of a node's GPUs the job is given if it is spread over nodeCount nodes. The node must fit.
func (a *applicant) gpusTaken(node *modelNode, nodeCount int) int {
	g, _ := a.on(node, nodeCount)
	if g.exclusive {
		return node.gpus
	}
	return g.gpus
}

// needs returns what the job takes of each node beside GPUs, if it is spread over nodeCount of the usable nodes.
//
// A job has one figure for all nodes, but what Slurm gives it can differ: 3 CPUs become 4 on a node with two threads in
// a core. The largest figure counts, so that the plan starts no job for which Slurm has no room. It is then cut to the
// smallest node, so that every usable node still holds the job.
func (a *applicant) needs(usable []*modelNode, nodeCount int) model.Resources {
	most := model.Resources{}
	smallest := model.Resources{}
	var whole []string // The resources of which the job takes all that a node has.
	// add notes that the job needs amount of a resource on a node that has size of it. A size of 0 is not counted.
	add := func(name string, amount, size int64, takesAll bool) {
		most[name] = max(most[name], amount)
		if size > 0 {
			smallest[name] = min(size, cmp.Or(smallest[name], size))
		}
		if takesAll && !slices.Contains(whole, name) {
			whole = append(whole, name)
		}
	}
	for _, node := range usable {
		h := node.host
		g, _ := a.on(node, nodeCount)
		p := g.partition
		add(model.MilliCPUs, p.milliCPUs(g.cpus, a.layout.Oversubscribe), milli(h.CPUs), g.exclusive || g.keptApart)
		add(model.MemoryMB, int64(g.memory), h.countedMemory(), g.allMemory)
		if p.cpusOn(h) > 0 {
			add(p.cpusResource(), int64(g.cpus), int64(p.cpusOn(h)), false)
		}
		for _, name := range a.gres.names {
			if h.consumes(name) {
				add(name, a.gres.perNode(name, g.tasks, nodeCount), h.otherGRES[name], false)
			}
		}
	}
	for name, size := range smallest {
		most[name] = min(most[name], size)
	}
	for _, name := range whole {
		most[name] = model.AllOfIt
	}
	return withoutZeros(most)
}

// withoutZeros deletes the resources of which there is none, and returns nil if that leaves none.
func withoutZeros(r model.Resources) model.Resources {
	maps.DeleteFunc(r, func(_ string, amount int64) bool { return amount == 0 })
	if len(r) == 0 {
		return nil
	}
	return r
}

// lackReason says why a job fits in no pool, by what the pool with the most of modelNodes lacks. modelNodes are the nodes
// that the job may use, and kind is what to call its GPUs, such as "h100 GPUs". The job is taken to be spread over as many
// nodes as it may have, since it then needs least of each.
func (a *applicant) lackReason(modelNodes []*modelNode, kind string) string {
	var largest []*modelNode
	for _, members := range byPool(modelNodes) {
		if len(members) > len(largest) {
			largest = members
		}
	}
	nodeCount := max(a.nodes, min(a.mostNodes(len(largest)), cmp.Or(a.maxNodes, len(largest))))
	for _, node := range largest {
		_, short := a.on(node, nodeCount)
		if short.what == "GPUs" {
			short.what = kind
		}
		if short.what != "" {
			return fmt.Sprintf("it fits no nodes that it may use: it needs %d %s on each of %d", short.amount, short.what, nodeCount)
		}
	}
	return fmt.Sprintf("it fits no nodes that it may use: it needs %d alike, and no pool has so many", nodeCount)
}
