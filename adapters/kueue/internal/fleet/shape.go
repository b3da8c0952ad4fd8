package fleet

import (
	"math"
	"slices"

	core "k8s.io/api/core/v1"

	"dayahead/adapters/kueue/internal/object"
)

// fractionUsed returns how much of the node a pod with the given requests takes up: its largest fraction of any
// resource. A pod with 1 of 8 GPUs and 32 of 64 CPUs takes 0.5. The result is above 1 if the pod does not fit.
func (n *Node) fractionUsed(requests core.ResourceList) (fraction float64) {
	for name, asked := range requests {
		has, listed := n.Status.Allocatable[name]
		if name != core.ResourceCPU && name != core.ResourceMemory {
			// Count unhealthy devices too. They show as a block, and do not change what kind of node this is.
			if capacity := n.Status.Capacity[name]; capacity.Cmp(has) > 0 {
				has = capacity
			}
		}
		switch {
		// A node without a UID is a stand-in for one that an autoscaler would add.
		case asked.IsZero(), !listed && n.UID == "": // Of a node that is yet to be made, only the GPUs are known.
		case has.IsZero():
			return math.Inf(1)
		default:
			fraction = max(fraction, asked.AsApproximateFloat64()/has.AsApproximateFloat64())
		}
	}
	return fraction
}

// podsThatFit returns how many of a set's pods the empty node could run at once.
func (n *Node) podsThatFit(set *object.PodSet) int {
	return int(min(1/n.fractionUsed(set.Requests)+epsilon, float64(set.Count)))
}

// setGangShape turns a fit's pod sets into a gang, whose nodes all have the same number of GPUs. It takes as few of
// the largest nodes as hold the pods. Six pods of 2 GPUs on 8-GPU nodes give 2 nodes with 6 GPUs each. Four of the pods
// fit on a node, so two nodes are needed, and the pods are spread evenly.
func (f *Fleet) setGangShape(fit *Fit) {
	// samples has a node of each pool.
	var samples []*Node
	var largest *Node
	for _, o := range fit.Options {
		for _, n := range o.Nodes {
			if !slices.ContainsFunc(samples, func(other *Node) bool { return other.Pool == n.Pool }) {
				samples = append(samples, n)
			}
			if largest == nil || n.GPUs > largest.GPUs {
				largest = n
			}
		}
	}
	if largest == nil {
		// The Workload fits no node, so each pod counts as a node.
		for _, set := range fit.Sets {
			fit.Nodes += set.Count
			fit.GPUsPerNode = max(fit.GPUsPerNode, f.GPUs(set.Requests))
		}
		return
	}
	// Sets whose pods have the same number of GPUs share nodes, as a leader does with its workers. Both maps go by
	// that number: counts has the pods, and perNode how many of them fit on a node.
	counts, perNode := map[int]int{}, map[int]int{}
	for _, set := range fit.Sets {
		podGPUs := f.GPUs(set.Requests)
		most := max(1, int(1/largest.fractionUsed(set.Requests)+epsilon))
		if counts[podGPUs] == 0 || most < perNode[podGPUs] {
			perNode[podGPUs] = most
		}
		counts[podGPUs] += set.Count
	}
	for podGPUs, count := range counts {
		nodes := divideUp(count, perNode[podGPUs])
		fit.Nodes += nodes
		fit.GPUsPerNode = max(fit.GPUsPerNode, divideUp(count, nodes)*podGPUs)
	}
	// All the pods fit on one node together.
	if fit.nodesFilled(largest) <= 1+epsilon {
		fit.Nodes, fit.GPUsPerNode = 1, fit.GPUs
	}
	// In some pools the pods' CPUs or memory take up more of a node than their GPUs do.
	for _, n := range samples {
		takes := min(n.GPUs, int(math.Ceil(fit.nodesFilled(n)*float64(n.GPUs)/float64(fit.Nodes)-epsilon)))
		if takes > fit.GPUsPerNode {
			if fit.takes == nil {
				fit.takes = map[string]int{}
			}
			fit.takes[n.Pool.Name] = takes
		}
	}
	fit.maxRacks = fit.racksAsked()
}

// nodesFilled returns how many nodes like n all the Workload's pods take up together.
func (fit *Fit) nodesFilled(n *Node) (nodes float64) {
	for _, set := range fit.Sets {
		nodes += float64(set.Count) * n.fractionUsed(set.Requests)
	}
	return nodes
}

// racksAsked returns the most racks that the Workload may span: one for each pod set, if each requires one rack or
// one node. It returns zero, for any number, if some pod set may spread.
func (fit *Fit) racksAsked() int {
	for _, set := range fit.Sets {
		level := set.TopologyRequest.Required
		if level == "" || level != fit.Options[0].Flavor.RackLabel() && level != core.LabelHostname {
			return 0
		}
	}
	return len(fit.Sets)
}

func divideUp(a, b int) int { return (a + b - 1) / b }
