package translate

import (
	"math"
	"slices"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/excerpt"
	"dayahead/model"
)

// unavailable says why Slurm starts no job on the host for the time being.
func (t *translator) unavailable(h *host) string {
	// A node that is powered down does not respond, yet Slurm boots it for a job.
	asleep := hasAny(h.States, "POWERED_DOWN", "POWERING_UP", "POWERING_DOWN", "POWER_UP")
	var why string
	switch {
	case hasAny(h.States, "DOWN"):
		why = "down"
	case hasAny(h.States, "DRAIN", "DRAINED", "DRAINING"):
		why = "drained"
	case hasAny(h.States, "FAIL", "ERROR", "INVALID_REG", "INVALID"):
		why = "failing"
	case hasAny(h.States, "REBOOT_ISSUED"):
		why = "rebooting"
	case hasAny(h.States, "NOT_RESPONDING", "UNKNOWN") && !asleep:
		why = "not responding"
	case hasAny(h.States, "MAINTENANCE", "MAINT", "RESERVED") && t.Reservations == nil:
		why = "reserved"
	default:
		return ""
	}
	if h.Reason != "" {
		why += ": " + excerpt.Of(h.Reason)
	}
	return why
}

func (t *translator) blockUnavailable() {
	for _, h := range t.hosts {
		if why := t.unavailable(h); why != "" {
			for _, p := range h.parts {
				t.block(p, model.Block{Reason: why, Drain: awaitsRepair(h)})
			}
		}
	}
}

// awaitsRepair is false of a node that is drained only to be powered down.
func awaitsRepair(h *host) bool {
	return hasAny(h.States, "DOWN", "DRAIN", "DRAINED", "DRAINING", "FAIL") && !hasAny(h.States, "POWER_DOWN", "POWER_DRAIN", "POWERING_DOWN", "POWERED_DOWN")
}

// block adds a node to a block that holds from now on. Nodes with one cause share a block.
func (t *translator) block(p *part, like model.Block) {
	i := slices.IndexFunc(t.state.Blocks, func(b model.Block) bool {
		return b.GPUs == like.GPUs && b.Reason == like.Reason && b.Drain == like.Drain
	})
	if i < 0 {
		i, t.state.Blocks = len(t.state.Blocks), append(t.state.Blocks, like)
	}
	t.state.Blocks[i].Nodes = append(t.state.Blocks[i].Nodes, p.name)
}

// blockUnexplained blocks what nodes report as in use beyond the holds of the listed jobs.
func (t *translator) blockUnexplained() (nodes []string) {
	for _, h := range t.hosts {
		used, touched := h.spread(h.used), 0
		for _, r := range h.used {
			if r.IsShare() {
				touched += r.GPUsTouched()
			}
		}
		shared := max(touched, whole(h.sharedGPUs(h.used)))
		// CPUs and memory count in whole GPUs only, since an older Slurm's figures by job are rough.
		rest := t.share(h, h.CPUsUsed, h.MemoryUsed)
		for _, p := range h.parts {
			rest -= p.heldShare
		}
		for i, p := range h.parts {
			sharedHere := min(shared, max(0, p.gpus-used[i]))
			shared -= sharedHere
			hidden := max(used[i]+sharedHere-whole(p.heldGPUs), int(math.Floor(rest*float64(p.gpus)/float64(h.gpus)+1e-9)))
			switch hidden = min(hidden, p.gpus); {
			case hidden <= 0:
			case sharedHere > 0:
				t.block(p, model.Block{GPUs: hidden, Reason: "in use as shards"})
			default:
				t.block(p, model.Block{GPUs: hidden, Reason: "in use by jobs that are not listed"})
				nodes = append(nodes, p.name)
			}
		}
	}
	return nodes
}

// LessUsed returns the first reading of the nodes, with each one's use lowered to the second's where that is less.
func LessUsed(first, second []record.Node) []record.Node {
	later := make(map[string]record.Node, len(second))
	for _, node := range second {
		later[node.Name] = node
	}
	gpus := func(node record.Node) int {
		used, _ := notation.ParseResources(node.GRESUsed) // the fault is reported with the node
		return used.Named("gpu")
	}
	nodes := slices.Clone(first)
	for i, node := range nodes {
		if again, ok := later[node.Name]; ok {
			nodes[i].CPUsUsed, nodes[i].MemoryUsed = min(node.CPUsUsed, again.CPUsUsed), min(node.MemoryUsed, again.MemoryUsed)
			if gpus(again) < gpus(node) {
				nodes[i].GRESUsed = again.GRESUsed
			}
		}
	}
	return nodes
}
