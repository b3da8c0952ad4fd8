package object

import (
	"cmp"
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// PodSet is a number of pods with one template. Of the template's spec, decoding keeps only what decides where the
// pods go and how long they may take.
type PodSet struct {
	Name  string
	Count int
	// MinCount, if not nil, lets Kueue admit the set with as few pods as that.
	MinCount *int
	Template struct {
		Meta `json:"metadata"`
		Spec core.PodSpec
	}
	TopologyRequest TopologyRequest
	// Requests is what one pod asks for.
	Requests core.ResourceList `json:"-"`
	// Charged is what Kueue counts against its quotas for one pod. Kueue's configuration can make that differ from
	// Requests. It is nil until Kueue has tried to admit the Workload.
	Charged core.ResourceList `json:"-"`
}

// TopologyRequest says how close together a set's pods must be. A level is a node label of a Topology.
type TopologyRequest struct {
	// Required and Preferred are levels for the whole set.
	Required, Preferred string
	Unconstrained       *bool
	// Slices has the layers of slices, the widest first. Each layer divides the slices of the one before it, as in 16
	// pods to a block, and of those 4 to a rack.
	Slices []Slice `json:"podsetSliceRequiredTopologyConstraints"`
	// These two are the older form for a single layer. Decoding copies them to Slices.
	PodSetSliceRequiredTopology string
	PodSetSliceSize             int
}

// Slice divides a set's pods into groups of Size, each of which must lie in one domain of a level, such as one rack.
type Slice struct {
	Level string `json:"topology"`
	Size  int
}

// AsksForTopology reports whether the set needs a flavor with a topology.
func (r *TopologyRequest) AsksForTopology() bool { return r.Unconstrained != nil || r.Levels() != nil }

// Levels returns all the levels that the request names.
func (r *TopologyRequest) Levels() (levels []string) {
	if level := cmp.Or(r.Required, r.Preferred); level != "" {
		levels = append(levels, level)
	}
	for _, slice := range r.Slices {
		levels = append(levels, slice.Level)
	}
	return levels
}

// PodsOnOneNode returns how many of the set's pods must share a node, which is 1 for most sets.
func (s *PodSet) PodsOnOneNode() int {
	if s.TopologyRequest.Required == core.LabelHostname {
		return s.Count
	}
	for _, slice := range s.TopologyRequest.Slices {
		if slice.Level == core.LabelHostname {
			return max(1, slice.Size)
		}
	}
	return 1
}

// normalizePodSet fills in a set's Requests, Charged and Slices, and drops the parts of its template that Dayahead
// does not need.
func (w *Workload) normalizePodSet(set *PodSet) {
	spec := &set.Template.Spec
	set.Requests = requestsOf(spec)
	set.Charged = w.chargedPerPod(set)
	// A LimitRange gives pods requests that their template does not show. Kueue counts those.
	for _, name := range []core.ResourceName{core.ResourceCPU, core.ResourceMemory, core.ResourceEphemeralStorage} {
		_, asked := set.Requests[name]
		if amount, charged := set.Charged[name]; charged && !asked {
			set.Requests[name] = amount
		}
	}
	*spec = core.PodSpec{
		NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
		ResourceClaims: spec.ResourceClaims, ActiveDeadlineSeconds: spec.ActiveDeadlineSeconds,
		TerminationGracePeriodSeconds: spec.TerminationGracePeriodSeconds,
		TopologySpreadConstraints:     spec.TopologySpreadConstraints,
	}
	if r := &set.TopologyRequest; r.Slices == nil && r.PodSetSliceRequiredTopology != "" {
		r.Slices = []Slice{{Level: r.PodSetSliceRequiredTopology, Size: r.PodSetSliceSize}}
	}
}

// chargedPerPod returns a set's Charged: what Kueue counts against its quotas for the whole set, divided among the
// set's pods. That total is in the Workload's admission, or else in status.resourceRequests. Without either it returns
// nil.
func (w *Workload) chargedPerPod(set *PodSet) core.ResourceList {
	var total core.ResourceList
	pods := w.PodsNeeded(set)
	i := slices.IndexFunc(w.Status.ResourceRequests, func(r setRequests) bool { return r.Name == set.Name })
	if given := w.Assignment(set.Name); given != nil {
		total = given.ResourceUsage
		pods = *cmp.Or(given.Count, &set.Count)
	} else if i >= 0 {
		total = w.Status.ResourceRequests[i].Resources
	}
	if total == nil || pods <= 0 {
		return nil
	}
	each := core.ResourceList{}
	for name, amount := range total {
		if name == core.ResourceCPU {
			each[name] = *resource.NewMilliQuantity(Amount(amount, resource.Milli)/int64(pods), amount.Format)
		} else {
			each[name] = *resource.NewQuantity(Amount(amount, 0)/int64(pods), amount.Format)
		}
	}
	return each
}
