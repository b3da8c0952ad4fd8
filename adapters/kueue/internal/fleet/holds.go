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

// sortPods gives each pod to its Workload, and counts the GPUs of the rest against their nodes.
func (f *Fleet) sortPods(s *site) {
	owners := map[string]types.UID{}
	for _, w := range s.Workloads {
		if !w.Is(object.Finished) && w.Role() == "" {
			for _, key := range w.Keys() {
				owners[key] = w.UID
			}
		}
	}
	s.pods = map[types.UID][]*object.Pod{}
	for _, p := range s.Pods {
		keys := p.Keys()
		if i := slices.IndexFunc(keys, func(key string) bool { return owners[key] != "" }); i >= 0 {
			s.pods[owners[keys[i]]] = append(s.pods[owners[keys[i]]], p)
			continue
		}
		n, gpus := f.Nodes[s.prefix+p.Spec.NodeName], f.GPUs(p.Requests)
		if n == nil || gpus == 0 {
			continue
		}
		if n.Unusable += gpus; p.DeletionTimestamp == nil {
			n.foreign += gpus
			continue
		}
		// One that is overdue is given as long again.
		gone := f.Now.Add(max(time.Second, p.DeletionTimestamp.Sub(f.Now).Abs())).Truncate(time.Second)
		if n.leaving += gpus; gone.After(n.gone) {
			n.gone = gone
		}
	}
}

// holding collects a job's parts of nodes.
type holding map[*Node]model.Hold

func (h holding) add(f *Fleet, n *Node, requests core.ResourceList, pods int) {
	hold, gpus := h[n], pods*f.GPUs(requests)
	hold.Node, hold.GPUs = n.ID, hold.GPUs+gpus
	if part := n.part(requests); !math.IsInf(part, 0) {
		hold.Share += float64(pods) * part * float64(n.GPUs)
	}
	h[n] = hold
}

func (h holding) gpus() (sum int) {
	for _, hold := range h {
		sum += hold.GPUs
	}
	return sum
}

// list rounds down what has no GPUs, since a pod with all of a node's GPUs seldom needs all its CPUs.
func (h holding) list() (holds []model.Hold) {
	for n, hold := range h {
		if hold.Share = min(max(hold.Share, float64(hold.GPUs)), float64(n.GPUs)); hold.GPUs == 0 {
			hold.Share = math.Floor(hold.Share)
		}
		if hold.Share > 0 {
			holds = append(holds, hold)
		}
	}
	// A launcher's node would make the gang uneven.
	if h.gpus() > 0 {
		holds = slices.DeleteFunc(holds, func(hold model.Hold) bool { return hold.GPUs == 0 })
	}
	slices.SortFunc(holds, func(a, b model.Hold) int { return cmp.Compare(a.Node, b.Node) })
	return holds
}

// bound returns what a Workload's pods have, and how many GPUs those have that run.
func (f *Fleet) bound(s *site, w *object.Workload) (h holding, running int) {
	h = holding{}
	for _, p := range s.pods[w.UID] {
		if n := f.Nodes[s.prefix+p.Spec.NodeName]; n != nil {
			h.add(f, n, p.Requests, 1)
		}
		if p.Status.Phase == core.PodRunning && p.DeletionTimestamp == nil {
			running += f.GPUs(p.Requests)
		}
	}
	return h, running
}

// assigned returns the nodes that Kueue has chosen, where it chooses nodes.
func (f *Fleet) assigned(s *site, w *object.Workload) holding {
	h := holding{}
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

// complete adds to what an admitted Workload's pods have the nodes that the others are meant for.
// Where Kueue has chosen none, it takes the fullest nodes that have room, or for a past run any.
func (f *Fleet) complete(s *site, w *object.Workload, h holding, gpus int) {
	assigned := f.assigned(s, w)
	for _, n := range slices.SortedFunc(maps.Keys(assigned), byID) {
		if more := assigned[n].GPUs - h[n].GPUs; more > 0 && h.gpus()+more <= gpus {
			h[n] = assigned[n]
		}
	}
	for i := range w.Spec.PodSets {
		set := &w.Spec.PodSets[i]
		flavor, each := f.given(s, w, set), f.GPUs(set.Requests)
		for left := w.Needs(set); flavor != nil && each > 0 && left > 0 && h.gpus()+each <= gpus; left-- {
			n := fullest(flavor.Nodes, each, func(n *Node) int {
				if w.Is(object.Finished) {
					return n.GPUs - h[n].GPUs
				}
				if n.Down() != "" || !n.takes(set, flavor) {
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

func fullest(nodes []*Node, gpus int, free func(*Node) int) (best *Node) {
	least := math.MaxInt
	for _, n := range nodes {
		if left := free(n); left >= gpus && left < least {
			if best, least = n, left; left == gpus {
				break
			}
		}
	}
	return best
}

func byID(a, b *Node) int { return cmp.Compare(a.ID, b.ID) }

// Holds returns the GPUs that a Workload has of each node. For one that was admitted after the
// read, that is known only where Kueue chooses nodes.
func (f *Fleet) Holds(w *object.Workload) map[string]int {
	holds := f.assigned(f.home, w).list()
	if job := f.jobs[w.UID]; job != nil && job.Phase == model.PhaseRunning && job.Started.Equal(w.Since(object.Admitted)) {
		holds = job.Holds
	}
	gpus := make(map[string]int, len(holds))
	for _, h := range holds {
		gpus[h.Node] = h.GPUs
	}
	return gpus
}
