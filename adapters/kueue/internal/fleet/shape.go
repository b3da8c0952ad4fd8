package fleet

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/adapters/kueue/internal/object"
)

// This file packs a Workload's pods into a gang: a number of nodes, of each of which it takes the same.

// PodSet is a pod set that asks for GPUs, with what each of its pods takes.
type PodSet struct {
	*object.PodSet
	pod share
}

// podsThatFit returns how many pods like a set's the empty node could run at once.
func (f *Fleet) podsThatFit(n *Node, set *PodSet) int {
	pods := int64(n.GPUs / set.pod.gpus)
	// A stand-in is taken to have any kind of GPU.
	for _, name := range f.GPUResources {
		if asked := set.Requests[name]; asked.Sign() > 0 && !n.isStandIn() {
			pods = min(pods, int64(n.gpusByName[name])/object.Amount(asked, 0))
		}
	}
	for name, amount := range set.pod.resources {
		if n.size != nil {
			pods = min(pods, n.size[name]/amount)
		}
	}
	return int(pods)
}

// setGangShape fills in a fit's Nodes, GPUsPerNode, needs and spans. It takes as few nodes as hold the pods. Six pods
// of 2 GPUs on 8-GPU nodes give 2 nodes with 6 GPUs each: four of the pods fit on a node, so two nodes are needed, and
// the pods are spread evenly.
func (f *Fleet) setGangShape(fit *Fit) {
	typical := f.typicalNode(fit)
	if typical == nil {
		// The Workload fits no node, so each pod counts as a node.
		for _, set := range fit.Sets {
			fit.addNodes(set.Count, set.pod, 1)
		}
		return
	}
	var all share
	for _, set := range fit.Sets {
		all.add(set.pod, set.Count)
	}
	if typical.holds(all) {
		fit.addNodes(1, all, 1)
		return
	}
	groups := f.groupPods(fit.Sets, typical)
	for _, g := range groups {
		nodes, podsPerNode := g.pack()
		fit.addNodes(nodes, g.pod, podsPerNode)
		fit.addSpans(g, nodes)
	}
	if len(groups) > 1 && fit.spans != nil {
		fit.whyNotModelled = "it has pod sets of different shapes, of which some have topology slices that span nodes"
	}
}

// addNodes adds nodes to the gang that each have so many pods. All the gang's nodes count as the fullest one.
func (fit *Fit) addNodes(nodes int, pod share, podsPerNode int) {
	fit.Nodes += nodes
	fit.GPUsPerNode = max(fit.GPUsPerNode, podsPerNode*pod.gpus)
	fit.needs = atLeast(fit.needs, plus(nil, pod.resources, podsPerNode))
}

// typicalNode returns the node for which a gang is shaped, or nil if the Workload fits none. Of the nodes with most
// GPUs it is the median by the pods that fit, so that at least half of them hold that shape. A node of unknown size
// counts only if there is no other.
func (f *Fleet) typicalNode(fit *Fit) *Node {
	type candidate struct {
		*Node
		pods int
	}
	larger := func(a, b *Node) int {
		return cmp.Or(cmp.Compare(a.GPUs, b.GPUs), cmp.Compare(min(1, len(a.size)), min(1, len(b.size))))
	}
	var largest []candidate
	for _, o := range fit.Options {
		for _, n := range o.Nodes {
			if len(largest) > 0 && larger(n, largest[0].Node) > 0 {
				largest = nil
			}
			if len(largest) > 0 && larger(n, largest[0].Node) < 0 {
				continue
			}
			c := candidate{Node: n}
			for _, set := range fit.Sets {
				c.pods += f.podsThatFit(n, set)
			}
			largest = append(largest, c)
		}
	}
	if largest == nil {
		return nil
	}
	slices.SortStableFunc(largest, func(a, b candidate) int { return cmp.Compare(a.pods, b.pods) })
	return largest[(len(largest)-1)/2].Node
}

// podGroup is the pods that share nodes, as a leader does with its workers: those with as many GPUs and the same slices.
type podGroup struct {
	// pod is the most that any of the pods takes, and perNode the fewest of them that fit on a node.
	pod            share
	count, perNode int
	slices         []object.Slice
}

func (f *Fleet) groupPods(sets []*PodSet, n *Node) (groups []*podGroup) {
	byShape := map[string]*podGroup{}
	for _, set := range sets {
		layers := set.wholeSlices()
		key := fmt.Sprint(set.pod.gpus, layers)
		if byShape[key] == nil {
			byShape[key] = &podGroup{pod: share{gpus: set.pod.gpus}, perNode: n.GPUs, slices: layers}
			groups = append(groups, byShape[key])
		}
		g := byShape[key]
		g.pod.resources = atLeast(g.pod.resources, set.pod.resources)
		g.count += set.Count
		g.perNode = min(g.perNode, f.podsThatFit(n, set))
	}
	return groups
}

// pack spreads the group's pods evenly over as few nodes as hold them. A slice that fits on a node stays on one, and
// a larger slice gets nodes of its own. If 4 pods fit on a node, 12 pods in slices of 6 take 4 nodes with 3 pods each.
func (g *podGroup) pack() (nodes, podsPerNode int) {
	// small is the largest slice that fits on a node, and large the smallest that does not.
	small, large := 1, g.count
	for _, slice := range g.slices {
		if slice.Size <= g.perNode {
			small = max(small, slice.Size)
		} else {
			large = min(large, slice.Size)
		}
	}
	nodesPerLarge := divideUp(large/small, g.perNode/small)
	return g.count / large * nodesPerLarge, divideUp(large/small, nodesPerLarge) * small
}

func divideUp(a, b int) int { return (a + b - 1) / b }
