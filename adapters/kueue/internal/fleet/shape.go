package fleet

import (
	"math"
	"slices"

	core "k8s.io/api/core/v1"

	"dayahead/adapters/kueue/internal/object"
)

// part returns how much of the node a pod takes up, from 0 to 1 if it fits: the most of any resource.
func (n *Node) part(requests core.ResourceList) (part float64) {
	for name, asked := range requests {
		has, listed := n.Status.Allocatable[name]
		if name != core.ResourceCPU && name != core.ResourceMemory {
			// A device that is unhealthy now is a block, and says nothing of what the node is.
			if capacity := n.Status.Capacity[name]; capacity.Cmp(has) > 0 {
				has = capacity
			}
		}
		switch {
		case asked.IsZero(), !listed && n.UID == "": // Of a node that is yet to be made, only the GPUs are known.
		case has.IsZero():
			return math.Inf(1)
		default:
			part = max(part, asked.AsApproximateFloat64()/has.AsApproximateFloat64())
		}
	}
	return part
}

// slack keeps a float's last digit from costing a pod or a GPU.
const slack = 1e-9

// pods returns how many of a set's pods the node holds.
func (n *Node) pods(set *object.PodSet) int {
	return int(min(1/n.part(set.Requests)+slack, float64(set.Count)))
}

// shape makes a gang of the pod sets: as few like nodes as hold their pods.
func (f *Fleet) shape(fit *Fit) {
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
		for _, set := range fit.Sets {
			fit.Nodes, fit.GPUsPerNode = fit.Nodes+set.Count, max(fit.GPUsPerNode, f.GPUs(set.Requests))
		}
		return
	}
	// Sets whose pods have as many GPUs share nodes, as a leader does with its workers.
	counts, perNode := map[int]int{}, map[int]int{}
	for _, set := range fit.Sets {
		each := f.GPUs(set.Requests)
		if most := max(1, int(1/largest.part(set.Requests)+slack)); counts[each] == 0 || most < perNode[each] {
			perNode[each] = most
		}
		counts[each] += set.Count
	}
	for each, count := range counts {
		nodes := divideUp(count, perNode[each])
		fit.Nodes, fit.GPUsPerNode = fit.Nodes+nodes, max(fit.GPUsPerNode, divideUp(count, nodes)*each)
	}
	if fit.total(largest) <= 1+slack {
		fit.Nodes, fit.GPUsPerNode = 1, fit.GPUs
	}
	for _, n := range samples {
		if takes := min(n.GPUs, int(math.Ceil(fit.total(n)*float64(n.GPUs)/float64(fit.Nodes)-slack))); takes > fit.GPUsPerNode {
			if fit.takes == nil {
				fit.takes = map[string]int{}
			}
			fit.takes[n.Pool.Name] = takes
		}
	}
	fit.maxRacks = fit.racksAsked()
}

// total returns how many such nodes all the pods take up.
func (fit *Fit) total(n *Node) (nodes float64) {
	for _, set := range fit.Sets {
		nodes += float64(set.Count) * n.part(set.Requests)
	}
	return nodes
}

// racksAsked gives each pod set that requires one rack a rack. It is zero if any set may spread.
func (fit *Fit) racksAsked() int {
	for _, set := range fit.Sets {
		if level := set.TopologyRequest.Required; level == "" || level != fit.Options[0].Flavor.RackLabel() && level != core.LabelHostname {
			return 0
		}
	}
	return len(fit.Sets)
}

func divideUp(a, b int) int { return (a + b - 1) / b }
