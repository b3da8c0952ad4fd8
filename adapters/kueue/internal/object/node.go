package object

import (
	"slices"

	core "k8s.io/api/core/v1"
)

// Node is a Kubernetes node. Capacity counts all its GPUs, and Allocatable only the healthy ones.
type Node struct {
	Meta `json:"metadata"`
	Spec struct {
		Unschedulable bool
		Taints        []core.Taint
	}
	Status struct {
		Capacity, Allocatable core.ResourceList
		Conditions            []struct{ Type, Status string }
	}
}

// DownReason says why no pod can start on the node. It is empty for a node that is up.
func (n *Node) DownReason() string {
	switch {
	case !slices.Contains(n.Status.Conditions, struct{ Type, Status string }{"Ready", "True"}):
		return "not Ready"
	case n.Spec.Unschedulable:
		return "cordoned"
	}
	return ""
}
