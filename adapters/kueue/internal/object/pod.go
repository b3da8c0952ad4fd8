package object

import (
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
)

// Pod keeps nothing of its containers but Requests.
type Pod struct {
	Meta   `json:"metadata"`
	Spec   core.PodSpec
	Status struct{ Phase core.PodPhase }
	// Requests is what the scheduler counts for the pod.
	Requests core.ResourceList `json:"-"`
}

// LivePods is the field selector of the pods that may hold something.
const LivePods = "status.phase!=Succeeded,status.phase!=Failed"

func (p *Pod) reduce() {
	p.Requests, p.Spec = requestsOf(&p.Spec), core.PodSpec{NodeName: p.Spec.NodeName}
}

// requestsOf takes a limit for a missing request, as Kubernetes will when it makes the pod.
func requestsOf(spec *core.PodSpec) core.ResourceList {
	for _, containers := range [][]core.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			r := &containers[i].Resources
			for name, limit := range r.Limits {
				if r.Requests == nil {
					r.Requests = core.ResourceList{}
				}
				if _, asked := r.Requests[name]; !asked {
					r.Requests[name] = limit
				}
			}
		}
	}
	return resource.PodRequests(&core.Pod{Spec: *spec}, resource.PodResourcesOptions{})
}

// Keys returns the names by which the pod may point to its Workload. They match [Workload.Keys].
func (p *Pod) Keys() []string {
	keys := []string{string(p.UID)}
	if name := p.Annotations["kueue.x-k8s.io/workload"]; name != "" {
		keys = append(keys, p.Namespace+"/"+name)
	}
	for _, owner := range p.OwnerReferences {
		keys = append(keys, string(owner.UID))
	}
	if name := p.Labels["jobset.sigs.k8s.io/jobset-name"]; name != "" {
		keys = append(keys, p.Namespace+"/JobSet/"+name)
	}
	return keys
}

// Keys returns the names by which pods may point to the Workload.
func (w *Workload) Keys() []string {
	keys := []string{w.Namespace + "/" + w.Name}
	for _, owner := range w.OwnerReferences {
		keys = append(keys, string(owner.UID), w.Namespace+"/"+owner.Kind+"/"+owner.Name)
	}
	return keys
}

// Has reports whether a pod is one of the Workload's.
func (w *Workload) Has(p *Pod) bool {
	keys := w.Keys()
	return slices.ContainsFunc(p.Keys(), func(key string) bool { return slices.Contains(keys, key) })
}

// Node is a machine.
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

// Down says why no pod can start on the node, if none can.
func (n *Node) Down() string {
	switch {
	case !slices.Contains(n.Status.Conditions, struct{ Type, Status string }{"Ready", "True"}):
		return "not Ready"
	case n.Spec.Unschedulable:
		return "cordoned"
	}
	return ""
}
