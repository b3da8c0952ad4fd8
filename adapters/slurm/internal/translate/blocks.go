package translate

import (
	"slices"

	"dayahead/internal/excerpt"
	"dayahead/model"
)

// unavailableReason says why Slurm starts no job on a host (a node of Slurm's) for the time being. It returns "" if
// the host is in service.
func (t *translator) unavailableReason(h *host) string {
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
	// If the reservations were read, blockReserved blocks these nodes, for the right times.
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

// blockUnavailable blocks the hosts that are down, drained or otherwise out of service. The state has a node, a
// modelNode, for each type of GPU in a host.
func (t *translator) blockUnavailable() {
	for _, h := range t.hosts {
		if why := t.unavailableReason(h); why != "" {
			for _, node := range h.modelNodes {
				t.block(node, model.Block{Reason: why, Drain: awaitsRepair(h)})
			}
		}
	}
}

// awaitsRepair reports whether a host is down, drained or set to FAIL, and not merely in order to be powered down.
func awaitsRepair(h *host) bool {
	return hasAny(h.States, "DOWN", "DRAIN", "DRAINED", "DRAINING", "FAIL") &&
		!hasAny(h.States, "POWER_DOWN", "POWER_DRAIN", "POWERING_DOWN", "POWERED_DOWN")
}

// block adds a node to the state's block with the same GPUs, reason, drain and end as like. If there is none, like is
// added first. Such a block holds from now on.
func (t *translator) block(node *modelNode, like model.Block) {
	i := slices.IndexFunc(t.state.Blocks, func(b model.Block) bool {
		return b.GPUs == like.GPUs && b.Reason == like.Reason && b.Drain == like.Drain && b.Until.Equal(like.Until)
	})
	if i < 0 {
		i = len(t.state.Blocks)
		t.state.Blocks = append(t.state.Blocks, like)
	}
	t.state.Blocks[i].Nodes = append(t.state.Blocks[i].Nodes, node.name)
}
