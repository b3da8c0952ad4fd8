package translate

import (
	"cmp"
	"slices"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// heldTotals adds up what the jobs that have not ended hold of one host beside GPUs. A host is a node as Slurm knows
// it, and has a model node for each type of its GPUs.
type heldTotals struct {
	// cpus counts each job's CPUs in full, and memory is in megabytes. milliCPUs allows for oversubscription: under
	// OverSubscribe=FORCE:4, a job with 8 CPUs adds 8 to cpus and 2000 to milliCPUs.
	cpus, memory int
	milliCPUs    int64
	gres         map[string]int64
	// rough says that some job's figures are only its totals, spread evenly over its nodes.
	rough bool
}

// setHolds fills in o.Holds and o.HeldResources from a job's allocations, and returns the model node of each of o.Holds.
// Unless the job has ended, it also adds what the job holds to the totals of the hosts and the model nodes.
func (t *translator) setHolds(job *record.Job, allocations []allocation, o *model.Observed) (modelNodes []*modelNode) {
	live := o.Phase != model.PhaseEnded
	for _, alloc := range allocations {
		h := t.hostByName[alloc.Node]
		if h == nil || len(h.modelNodes) == 0 {
			continue
		}
		resources := t.heldResources(job, alloc, h, live)
		counts := h.gpusByNode(alloc.gres)
		shared := h.sharedGPUs(alloc.gres)
		hasGPUs := slices.Max(counts) > 0
		for i, node := range h.modelNodes {
			if resources != nil {
				if o.HeldResources == nil {
					o.HeldResources = map[string]model.Resources{}
				}
				o.HeldResources[node.name] = resources
			}
			sharedHere := shared * float64(node.gpus) / float64(h.gpus)
			// A job with GPUs of the host has a hold only on the model nodes that it uses. A job with none has a hold of
			// 0 GPUs on each, since it can be preempted there.
			if hasGPUs && counts[i] == 0 && sharedHere == 0 {
				continue
			}
			o.Holds = append(o.Holds, model.Hold{Node: node.name, GPUs: counts[i], Share: float64(counts[i]) + sharedHere})
			modelNodes = append(modelNodes, node)
			if live {
				node.heldGPUs += counts[i]
				node.heldShares += sharedHere
			}
		}
	}
	return modelNodes
}

// heldResources returns what a job has of a host beside GPUs. live says that the job has not ended, and the
// amounts are then also added to the host's totals.
func (t *translator) heldResources(job *record.Job, alloc allocation, h *host, live bool) model.Resources {
	p := t.partitionNamed(cmp.Or(job.Partitions...))
	cpus := h.wholeCores(cmp.Or(alloc.CPUs, alloc.Cores*h.cpusPerCore()))
	switch {
	// A suspended job gives up its CPUs, and keeps all else.
	case hasAny(job.States, "SUSPENDED"):
		cpus = 0
	// Under --core-spec, Slurm lists fewer CPUs than the job keeps from others.
	case job.Exclusive || p.Exclusive:
		cpus = max(cpus, h.CPUs)
	}
	memory := int(bounded(alloc.Memory))
	if job.AllMemory && memory == 0 {
		memory = max(0, h.Memory)
	}
	held := model.Resources{model.MilliCPUs: p.milliCPUs(cpus, job.Oversubscribe), model.MemoryMB: int64(memory)}
	if p.cpusOn(h) > 0 {
		held[p.cpusResource()] = int64(cpus)
	}
	gres := model.Resources{}
	for name, amount := range alloc.otherGRES {
		if h.consumes(name) {
			gres[name] = min(amount, h.otherGRES[name])
			held[name] = gres[name]
		}
	}
	if live {
		h.held.add(heldTotals{cpus: cpus, memory: memory, milliCPUs: held[model.MilliCPUs], gres: gres, rough: alloc.rough})
	}
	return withoutZeros(held)
}

func (totals *heldTotals) add(more heldTotals) {
	totals.cpus += more.cpus
	totals.memory += more.memory
	totals.milliCPUs += more.milliCPUs
	totals.rough = totals.rough || more.rough
	for name, amount := range more.gres {
		if totals.gres == nil {
			totals.gres = map[string]int64{}
		}
		totals.gres[name] += amount
	}
}
