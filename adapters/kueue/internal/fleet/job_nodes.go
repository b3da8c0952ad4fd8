package fleet

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// This file finds the nodes that each job holds. The best source is its pods, the next Kueue's topology assignment,
// and the last a guess.

// assignPods gives each pod of a site to its Workload. The GPUs of a pod that has no Workload count as unusable on
// its node.
func (f *Fleet) assignPods(s *site) {
	workloadByKey := map[string]types.UID{}
	for _, w := range s.Workloads {
		// Role is empty for a user's job. A pod and its Workload have a key in common, such as the owner's UID.
		if !w.Is(object.Finished) && w.Role() == "" {
			for _, key := range w.PodKeys() {
				workloadByKey[key] = w.UID
			}
		}
	}
	s.pods = map[types.UID][]*object.Pod{}
	for _, p := range s.Pods {
		keys := p.WorkloadKeys()
		if i := slices.IndexFunc(keys, func(key string) bool { return workloadByKey[key] != "" }); i >= 0 {
			uid := workloadByKey[keys[i]]
			s.pods[uid] = append(s.pods[uid], p)
			continue
		}
		n := f.Nodes[s.prefix+p.Spec.NodeName]
		gpus := f.GPUs(p.Requests)
		if n == nil || gpus == 0 {
			continue
		}
		n.Unusable += gpus
		if p.DeletionTimestamp == nil {
			n.outsideKueue += gpus
			continue
		}
		// The pod should be gone at its deletion timestamp. One that is overdue is expected to take as long again: a
		// minute more if it is a minute late.
		gone := f.Now.Add(max(time.Second, p.DeletionTimestamp.Sub(f.Now).Abs())).Truncate(time.Second)
		n.stopping += gpus
		if gone.After(n.stoppedBy) {
			n.stoppedBy = gone
		}
	}
}

// nodeHolds is what one job holds of each node. A hold's Share counts the node's CPUs and memory too, in GPUs' worth.
type nodeHolds map[*Node]model.Hold

// add counts some pods on a node, each with the given requests.
func (h nodeHolds) add(f *Fleet, n *Node, requests core.ResourceList, pods int) {
	hold := h[n]
	hold.Node = n.ID
	hold.GPUs += pods * f.GPUs(requests)
	// The fraction is infinite if the node lacks a resource that the pod asks for.
	if nodeFraction := n.fractionUsed(requests); !math.IsInf(nodeFraction, 0) {
		hold.Share += float64(pods) * nodeFraction * float64(n.GPUs)
	}
	h[n] = hold
}

func (h nodeHolds) gpus() (sum int) {
	for _, hold := range h {
		sum += hold.GPUs
	}
	return sum
}

// list returns the holds in the order of their nodes. Each Share is kept between the hold's GPUs and the node's. The
// Share of a hold without GPUs is rounded down, since a pod with all of a node's GPUs seldom needs all its CPUs.
func (h nodeHolds) list() (holds []model.Hold) {
	for n, hold := range h {
		hold.Share = min(max(hold.Share, float64(hold.GPUs)), float64(n.GPUs))
		if hold.GPUs == 0 {
			hold.Share = math.Floor(hold.Share)
		}
		if hold.Share > 0 {
			holds = append(holds, hold)
		}
	}
	// Leave out a node on which a GPU job has only a launcher pod, since that would make the gang look uneven.
	if h.gpus() > 0 {
		holds = slices.DeleteFunc(holds, func(hold model.Hold) bool { return hold.GPUs == 0 })
	}
	slices.SortFunc(holds, func(a, b model.Hold) int { return cmp.Compare(a.Node, b.Node) })
	return holds
}

// boundHolds returns what a Workload's pods hold on the nodes to which they are bound. runningGPUs counts the GPUs of
// the pods that run and are not being deleted.
func (f *Fleet) boundHolds(s *site, w *object.Workload) (h nodeHolds, runningGPUs int) {
	h = nodeHolds{}
	for _, p := range s.pods[w.UID] {
		if n := f.Nodes[s.prefix+p.Spec.NodeName]; n != nil {
			h.add(f, n, p.Requests, 1)
		}
		if p.Status.Phase == core.PodRunning && p.DeletionTimestamp == nil {
			runningGPUs += f.GPUs(p.Requests)
		}
	}
	return h, runningGPUs
}

// assignedHolds returns what Kueue's topology assignment gives a Workload. It is empty unless the assignment names
// nodes.
func (f *Fleet) assignedHolds(s *site, w *object.Workload) nodeHolds {
	h := nodeHolds{}
	for i := range w.Spec.PodSets {
		set := &w.Spec.PodSets[i]
		a := w.Assignment(set.Name)
		if a == nil {
			continue
		}
		level := slices.Index(a.TopologyAssignment.Levels, core.LabelHostname)
		for _, d := range a.Domains() {
			if level >= 0 && level < len(d.Values) && s.hosts[d.Values[level]] != nil {
				h.add(f, s.hosts[d.Values[level]], set.Requests, d.Count)
			}
		}
	}
	return h
}

// addUnboundPods adds to h the pods of an admitted Workload that are on no node, until h has the given number of
// GPUs. It follows Kueue's topology assignment. Where there is none it guesses the fullest node that has room. For a
// finished Workload it guesses without regard to what runs now.
func (f *Fleet) addUnboundPods(s *site, w *object.Workload, h nodeHolds, gpus int) {
	assigned := f.assignedHolds(s, w)
	for _, n := range slices.SortedFunc(maps.Keys(assigned), byID) {
		// Take the node's assignment if it has more GPUs than h has there, and keeps h within the total.
		if more := assigned[n].GPUs - h[n].GPUs; more > 0 && h.gpus()+more <= gpus {
			h[n] = assigned[n]
		}
	}
	for i := range w.Spec.PodSets {
		set := &w.Spec.PodSets[i]
		flavor := f.assignedFlavor(s, w, set)
		podGPUs := f.GPUs(set.Requests)
		for left := w.PodsNeeded(set); flavor != nil && podGPUs > 0 && left > 0 && h.gpus()+podGPUs <= gpus; left-- {
			n := fullestNode(flavor.Nodes, podGPUs, func(n *Node) int {
				if w.Is(object.Finished) {
					return n.GPUs - h[n].GPUs
				}
				if n.DownReason() != "" || !n.canRun(set, flavor) {
					return 0
				}
				return n.GPUs - n.Unusable - n.used - h[n].GPUs
			})
			if n == nil {
				break
			}
			h.add(f, n, set.Requests, 1)
		}
	}
}

// fullestNode returns the node with the fewest free GPUs among those that have at least gpus, or nil.
func fullestNode(nodes []*Node, gpus int, free func(*Node) int) (best *Node) {
	least := math.MaxInt
	for _, n := range nodes {
		if left := free(n); left >= gpus && left < least {
			best, least = n, left
			if left == gpus {
				break
			}
		}
	}
	return best
}

func byID(a, b *Node) int { return cmp.Compare(a.ID, b.ID) }

// GPUsByNode returns the GPUs that a Workload holds, by node. For a Workload that was admitted after the read, that
// is known only where Kueue assigns nodes.
func (f *Fleet) GPUsByNode(w *object.Workload) map[string]int {
	holds := f.assignedHolds(f.home, w).list()
	job := f.jobs[w.UID]
	// If the read saw this same run, the holds that it found are used.
	if job != nil && job.Phase == model.PhaseRunning && job.Started.Equal(w.TrueSince(object.Admitted)) {
		holds = job.Holds
	}
	gpus := make(map[string]int, len(holds))
	for _, h := range holds {
		gpus[h.Node] = h.GPUs
	}
	return gpus
}
