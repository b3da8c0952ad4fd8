package dra

import (
	"fmt"
	"slices"

	core "k8s.io/api/core/v1"

	"dayahead/adapters/kueue/internal/object"
)

// Workload is a Workload whose claims for GPUs were turned into requests. A claim for 3 devices of the class
// gpu.nvidia.com shows in its pod set's Requests as 3 of deviceclass.resource.kubernetes.io/gpu.nvidia.com.
type Workload struct {
	*object.Workload
	// GPUResources are the resource names that the claims added to the requests.
	GPUResources []core.ResourceName
	// QuotaNames are the further names under which Kueue counts the Workload's GPUs.
	QuotaNames []core.ResourceName
	// WhyNotModelled says why the plan cannot follow its claims for GPUs. It is empty if the plan can.
	WhyNotModelled string
	// ClaimsOther says that it also claims devices which are not GPUs, or of which nothing is known.
	ClaimsOther bool
}

// Workload adds the GPUs of a Workload's claims to its requests. It does not change w: the result holds a copy if w has
// any claim, and else w itself.
func (c *Catalog) Workload(w *object.Workload) Workload {
	out := Workload{Workload: w}
	if slices.ContainsFunc(w.Spec.PodSets, func(set object.PodSet) bool { return set.Template.Spec.ResourceClaims != nil }) {
		copied := *w
		copied.Spec.PodSets = slices.Clone(w.Spec.PodSets)
		out.Workload = &copied
	}
	for i := range out.Spec.PodSets {
		set := &out.Spec.PodSets[i]
		for _, claim := range set.Template.Spec.ResourceClaims {
			c.addClaim(&out, set, claim)
		}
		if name := c.quotaName(set); name != "" {
			out.QuotaNames = append(out.QuotaNames, name)
		}
	}
	return out
}

// addClaim adds the GPUs of one of a set's claims to the set's requests.
func (c *Catalog) addClaim(w *Workload, set *object.PodSet, claim core.PodResourceClaim) {
	if claim.ResourceClaimTemplateName == nil {
		c.noteSharedClaim(w, claim)
		return
	}
	spec := c.templates[w.Namespace+"/"+*claim.ResourceClaimTemplateName]
	if spec == nil {
		c.addUnknownClaim(w, set, *claim.ResourceClaimTemplateName)
		return
	}
	for _, request := range spec.Devices.Requests {
		switch r := request.Exactly; {
		case r == nil && slices.ContainsFunc(request.FirstAvailable, c.asksForGPUs):
			w.WhyNotModelled = "it claims the first available of several kinds of device, which is not modelled"
		case r != nil && r.AdminAccess:
		case r == nil || !c.asksForGPUs(*r):
			w.ClaimsOther = true
		case r.AllocationMode == "All":
			w.WhyNotModelled = "it claims all the GPUs of a node (allocationMode: All), which is not modelled"
		default:
			name := resourceName(*r)
			set.Requests = withMore(set.Requests, name, max(1, r.Count))
			w.GPUResources = append(w.GPUResources, name)
			if s, _ := c.selectorOf(name); s.partial {
				w.WhyNotModelled = fmt.Sprintf("it claims GPUs of the DeviceClass %s by a selector that Dayahead cannot evaluate", r.DeviceClassName)
			}
		}
	}
}

// noteSharedClaim handles a claim that names one ResourceClaim instead of a template, so that all the set's pods share
// its devices. It sets w's WhyNotModelled if the ResourceClaim asks for GPUs, and else ClaimsOther.
func (c *Catalog) noteSharedClaim(w *Workload, claim core.PodResourceClaim) {
	var spec *object.ClaimSpec
	if claim.ResourceClaimName != nil {
		spec = c.claims[w.Namespace+"/"+*claim.ResourceClaimName]
	}
	for i := 0; spec != nil && i < len(spec.Devices.Requests); i++ {
		if r := spec.Devices.Requests[i].Exactly; r != nil && c.asksForGPUs(*r) {
			w.WhyNotModelled = "its pods share the GPUs of the ResourceClaim " + *claim.ResourceClaimName + ", which is not modelled"
			return
		}
	}
	w.ClaimsOther = true
}

// addUnknownClaim handles a claim whose template is gone or may not be read. If Kueue charges the set for more GPUs
// than it requests, the difference is taken to be the claim's: it is added to the requests, and w's WhyNotModelled is
// set. Otherwise ClaimsOther is set.
func (c *Catalog) addUnknownClaim(w *Workload, set *object.PodSet, template string) {
	for _, name := range c.configured {
		if more := object.Amount(set.Charged[name], 0) - object.Amount(set.Requests[name], 0); more > 0 {
			set.Requests = withMore(set.Requests, name, more)
			w.WhyNotModelled = "its ResourceClaimTemplate " + template + " does not exist, or may not be read"
			return
		}
	}
	w.ClaimsOther = true
}

func (c *Catalog) asksForGPUs(r object.DeviceRequest) bool { return c.isGPUResource(resourceName(r)) }

// resourceName returns the name of the devices that a request can get.
func resourceName(r object.DeviceRequest) core.ResourceName {
	name := classPrefix + r.DeviceClassName
	if len(r.Selectors) > 0 {
		name += conditionMark + joinSelectors(r.Selectors)
	}
	return core.ResourceName(name)
}

// quotaName returns the name under which Kueue counts the GPUs that a set gets through DRA. It returns "" if that name
// counts as GPUs already, or cannot be told.
//
// Kueue takes the name from deviceClassMappings in its configuration, which Dayahead cannot read. So quotaName looks
// for the one resource that the set does not ask for, but is charged for with the number of its GPUs. If each pod
// claims 3 GPUs and is charged "whole-gpus: 3", the name is whole-gpus.
func (c *Catalog) quotaName(set *object.PodSet) core.ResourceName {
	var gpus int64
	for name, asked := range set.Requests {
		if c.isGPUResource(name) {
			gpus += object.Amount(asked, 0)
		}
	}
	var candidates []core.ResourceName
	for name, charged := range set.Charged {
		if slices.Contains(c.configured, name) || c.isGPUResource(name) {
			return ""
		}
		_, asked := set.Requests[name]
		if gpus > 0 && object.Amount(charged, 0) == gpus && !asked && name != core.ResourcePods {
			candidates = append(candidates, name)
		}
	}
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}
