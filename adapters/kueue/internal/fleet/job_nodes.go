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

// assignPods gives each pod of a site to its Workload, or else counts it on its node.
func (f *Fleet) assignPods(s *site) {
	workloadByKey := map[string]types.UID{}
	for _, w := range s.Workloads {
		// A pod and its Workload have a key in common, such as the owner's UID.
		if !w.Is(object.Finished) && w.IsJob() {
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
		if n := f.Nodes[s.prefix+p.Spec.NodeName]; n != nil {
			f.addOtherPod(n, p)
		}
	}
}

// addOtherPod counts a pod that has no Workload on its node. Its GPUs are unusable. The other resources of a pod that
// belongs to the node, such as a DaemonSet's, are never free for jobs, and so come off the node's size.
func (f *Fleet) addOtherPod(n *Node, p *object.Pod) {
	takes := f.shareOf(p.Requests)
	n.Unusable += takes.gpus
	if p.DeletionTimestamp == nil {
		if p.BelongsToNode() {
			n.size = plus(n.size, takes.resources, -1)
			takes.resources = nil
		}
		n.outsideKueue.add(takes, 1)
		return
	}
	// The pod should be gone at its deletion timestamp. One that is overdue is expected to take as long again: a
	// minute more if it is a minute late.
	gone := f.Now.Add(max(time.Second, p.DeletionTimestamp.Sub(f.Now).Abs())).Truncate(time.Second)
	if takes.gpus > 0 && gone.After(n.gpusFreeAt) {
		n.gpusFreeAt = gone
	}
	if gone.After(n.allFreeAt) {
		n.allFreeAt = gone
	}
	n.stopping.add(takes, 1)
}

// nodeHolds is what one job holds of each node.
type nodeHolds map[*Node]share

// add counts some pods on a node, each of which takes the same.
func (h nodeHolds) add(n *Node, pod share, pods int) {
	held := h[n]
	held.add(pod, pods)
	h[n] = held
}

func (h nodeHolds) gpus() (sum int) {
	for _, held := range h {
		sum += held.gpus
	}
	return sum
}

// list returns the GPUs that are held, in the order of their nodes. It leaves out a node that has only pods without
// GPUs, such as a launcher.
func (h nodeHolds) list() (holds []model.Hold) {
	for _, n := range slices.SortedFunc(maps.Keys(h), byID) {
		if gpus := h[n].gpus; gpus > 0 {
			holds = append(holds, model.Hold{Node: n.ID, GPUs: gpus, Share: float64(gpus)})
		}
	}
	return holds
}

// resourcesByNode returns what is held of the named resources, or nil if that is nothing.
func (h nodeHolds) resourcesByNode(names []string) (byNode map[string]model.Resources) {
	for n, held := range h {
		resources := only(names, held.resources)
		if resources == nil {
			continue
		}
		if byNode == nil {
			byNode = map[string]model.Resources{}
		}
		byNode[n.ID] = resources
	}
	return byNode
}

// countAsUsed adds the holds to what is used of their nodes. A sign of -1 takes them off again.
func (h nodeHolds) countAsUsed(sign int) {
	for n, held := range h {
		n.used.add(held, sign)
	}
}

// boundHolds returns what a Workload's pods hold on the nodes to which they are bound. runningGPUs counts the GPUs of
// the pods that run and are not being deleted.
func (f *Fleet) boundHolds(s *site, w *object.Workload) (h nodeHolds, runningGPUs int) {
	h = nodeHolds{}
	for _, p := range s.pods[w.UID] {
		if n := f.Nodes[s.prefix+p.Spec.NodeName]; n != nil {
			h.add(n, f.shareOf(p.Requests), 1)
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
				h.add(s.hosts[d.Values[level]], f.shareOf(set.Requests), d.Count)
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
		// Take the node's assignment if it has more GPUs than h has there, and keeps h within the total. Take one
		// without GPUs, such as a launcher's, until the job has pods.
		more := assigned[n].gpus - h[n].gpus
		if more > 0 && h.gpus()+more <= gpus || len(s.pods[w.UID]) == 0 && assigned[n].gpus == 0 {
			h[n] = assigned[n]
		}
	}
	for i := range w.Spec.PodSets {
		set := &PodSet{PodSet: &w.Spec.PodSets[i], pod: f.shareOf(w.Spec.PodSets[i].Requests)}
		flavor := f.assignedFlavor(s, w, set.PodSet)
		podGPUs := set.pod.gpus
		for left := w.PodsNeeded(set.PodSet); flavor != nil && podGPUs > 0 && left > 0 && h.gpus()+podGPUs <= gpus; left-- {
			n := fullestNode(flavor.Nodes, podGPUs, func(n *Node) int {
				if w.Is(object.Finished) {
					return n.GPUs - h[n].gpus
				}
				free := n.GPUs - n.Unusable - n.used.gpus - h[n].gpus
				if free < podGPUs || n.DownReason() != "" || !f.canRun(n, set, flavor) ||
					!n.holds(set.pod, n.used, n.outsideKueue, n.stopping, h[n]) {
					return 0
				}
				return free
			})
			if n == nil {
				break
			}
			h.add(n, set.pod, 1)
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
