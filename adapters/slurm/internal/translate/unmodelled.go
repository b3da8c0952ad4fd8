package translate

import (
	"fmt"
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
)

// This file has the options for which the plan has no model. A job with such an option is left alone, unless the option
// cannot matter to it. docs/slurm-options.md lists them.

// unmodelledShape returns why a job cannot be planned, if it has an option on how it lies on its nodes that the plan does
// not model. Otherwise it returns "". The job would run on nodeCount of the usable nodes.
func (a *applicant) unmodelledShape(usable []*modelNode, nodeCount int) string {
	switch {
	case a.layout.Contiguous && nodeCount > 1:
		return "it wants nodes that are next to each other (--contiguous)"
	case a.layout.Spread && a.maxNodes > nodeCount:
		return "it takes as many nodes as are free (--spread-job)"
	}
	// Whom the job shares a node with, and on which socket, matters only if it leaves GPUs to others.
	for _, node := range usable {
		g, _ := a.on(node, nodeCount)
		switch {
		case a.gpusTaken(node, nodeCount) == node.gpus:
		case g.keptApart:
			return "it shares nodes only with jobs of its own user or MCS label (--exclusive=user or mcs, or ExclusiveUser)"
		case a.layout.BindGPUs && node.host.hasGPUsOnSockets():
			return "it needs CPUs on the sockets of its GPUs (--gres-flags=enforce-binding)"
		}
	}
	return ""
}

// hasGPUsOnSockets reports whether the host has several sockets, and Slurm knows which of them each GPU is near.
func (h *host) hasGPUsOnSockets() bool {
	return h.Sockets != 1 && slices.ContainsFunc(h.gres, func(r notation.Resource) bool {
		return r.IsGPU() && strings.HasPrefix(r.Detail, "S:")
	})
}

// unmodelledCondition returns why a waiting job cannot be planned, if it needs more than room on its nodes. Otherwise
// it returns "".
func (t *translator) unmodelledCondition(job *record.Job) string {
	switch {
	case job.BurstBuffer != "":
		return "it needs a burst buffer (--bb)"
	case job.Reboot:
		return "its nodes must be idle and rebooted first (--reboot)"
	case job.Network == "system" || job.Network == "blade":
		return "it needs the network's performance counters (--network)"
	case job.Extra != "" && t.filtersByExtra:
		return "it picks nodes by their Extra field (--extra)"
	}
	if name := t.scarceLicense(job); name != "" {
		return fmt.Sprintf("it needs the licence %s, which may run out (--licenses)", name)
	}
	return ""
}

// mayFilterByExtra reports whether Slurm takes a job's --extra for a filter on nodes. Where its settings are not known,
// the sign of that is a node with an Extra field.
func (t *translator) mayFilterByExtra() bool {
	if t.Policy.Settings != nil {
		return strings.Contains(strings.ToLower(t.Policy.Settings["SchedulerParameters"]), "extra_constraints")
	}
	return slices.ContainsFunc(t.hosts, func(h *host) bool { return h.Extra != "" })
}
