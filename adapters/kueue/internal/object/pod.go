package object

import (
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
)

// Pod is a Kubernetes pod. Of its spec, only the node's name is kept after decoding.
type Pod struct {
	Meta   `json:"metadata"`
	Spec   core.PodSpec
	Status struct{ Phase core.PodPhase }
	// Requests is what the scheduler counts for the pod.
	Requests core.ResourceList `json:"-"`
}

// LivePodsSelector is the field selector of the pods that have not ended, and so may hold GPUs.
const LivePodsSelector = "status.phase!=Succeeded,status.phase!=Failed"

func (p *Pod) normalize() {
	p.Requests = requestsOf(&p.Spec)
	p.Spec = core.PodSpec{NodeName: p.Spec.NodeName}
}

// BelongsToNode reports whether the pod stays for as long as its node does: a DaemonSet's pod, or a static one.
func (p *Pod) BelongsToNode() bool {
	return slices.ContainsFunc(p.OwnerReferences, func(owner OwnerReference) bool {
		return owner.Kind == "DaemonSet" || owner.Kind == "Node"
	})
}

// requestsOf returns the resources that the scheduler counts for a pod. A container's limit stands in for a missing
// request, as it will when Kubernetes creates the pod.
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

// WorkloadKeys returns the names by which the pod may refer to its Workload, which depend on the kind of job. The pod
// belongs to a Workload whose [Workload.PodKeys] has one of them.
func (p *Pod) WorkloadKeys() []string {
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

// PodKeys returns the names by which pods may refer to the Workload: its own name, and each owner's UID and name.
func (w *Workload) PodKeys() []string {
	keys := []string{w.Namespace + "/" + w.Name}
	for _, owner := range w.OwnerReferences {
		keys = append(keys, string(owner.UID), w.Namespace+"/"+owner.Kind+"/"+owner.Name)
	}
	return keys
}

// OwnsPod reports whether a pod is one of the Workload's.
func (w *Workload) OwnsPod(p *Pod) bool {
	keys := w.PodKeys()
	return slices.ContainsFunc(p.WorkloadKeys(), func(key string) bool { return slices.Contains(keys, key) })
}
