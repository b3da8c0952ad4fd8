package fleet

import (
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/dra"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// This file brings in the GPUs that are offered through Dynamic Resource Allocation (DRA).

// readDevices sets a site's catalog and claims. It replaces the site's Workloads and pods that have claims by copies
// whose requests include the claimed GPUs, and leaves the caller's Objects as they were. It adds the resource names of
// those GPUs to the fleet's GPUResources. configured are the configuration's GPUResources, without any that were added.
func (f *Fleet) readDevices(s *site, configured []core.ResourceName) {
	s.catalog = dra.NewCatalog(s.DRA, configured)
	s.claims = map[types.UID]dra.Workload{}
	f.addGPUResources(s.catalog.GPUResources())
	objects := *s.Objects
	objects.Workloads = slices.Clone(s.Workloads)
	objects.Pods = slices.Clone(s.Pods)
	s.Objects = &objects
	for i, w := range s.Workloads {
		resolved := s.catalog.Workload(w)
		f.addGPUResources(resolved.GPUResources)
		f.addGPUResources(resolved.QuotaNames)
		if resolved.Workload != w {
			s.Workloads[i] = resolved.Workload
			s.claims[w.UID] = resolved
		}
	}
	for i, p := range s.Pods {
		s.Pods[i] = s.catalog.Pod(p)
	}
	for _, name := range s.catalog.Unreadable() {
		f.warn("the DeviceClass for %s has a selector that Dayahead cannot evaluate, so the plan may count GPUs that jobs cannot get", name)
	}
}

func (f *Fleet) addGPUResources(names []core.ResourceName) {
	for _, name := range names {
		if !slices.Contains(f.GPUResources, name) {
			f.GPUResources = append(slices.Clip(f.GPUResources), name)
		}
	}
}

// addDevices adds to a node what it offers through DRA. A device plugin may offer the same GPUs, so they count once.
func (f *Fleet) addDevices(s *site, n *Node) {
	n.devices = s.catalog.Node(n.Name, f.GPUResources)
	healthyByPlugin := n.GPUs - n.unhealthy
	n.onlyByDRA = n.devices.GPUs > 0 && healthyByPlugin == 0
	n.GPUs = max(n.GPUs, n.devices.GPUs)
	n.unhealthy = n.GPUs - max(healthyByPlugin, n.devices.Healthy)
	for name, count := range n.devices.Offers {
		if slices.Contains(f.GPUResources, name) {
			n.gpusByName[name] = max(n.gpusByName[name], count)
		} else {
			n.size[string(name)] = max(n.size[string(name)], int64(count))
		}
	}
}

// warnOfHiddenDevices warns if the role may not read a site's devices, and the site seems to have its GPUs in them.
func (f *Fleet) warnOfHiddenDevices(s *site) {
	noGPUNodes := len(s.nodes) == 0 && (s.worker != "" || len(f.Workers) == 0)
	if s.DRA.Hidden && (len(s.claims) > 0 || noGPUNodes) {
		f.warn("%sresource.k8s.io may not be listed, so GPUs that are offered through DRA are not seen; %s", s.prefix, RemedyForHiddenDevices)
	}
}

// RemedyForHiddenDevices says which rights the objects of DRA need.
const RemedyForHiddenDevices = "add list on deviceclasses, resourceslices, resourceclaims and resourceclaimtemplates to the ClusterRole dayahead-read"

// whyOnlyBoosts is the reason given for using no lever but the priority on GPUs from DRA. Kueue counts a job's claimed
// GPUs in a separate step, which before v0.20 it could skip for a job that returns from a hold or a pause. Nor does
// Kueue know which nodes have such GPUs, so a placeholder or a pin cannot keep them for a job.
const whyOnlyBoosts = "Kueue admits such jobs by a path on which holds, pins and placeholders are not known to be safe"

// offersByDRA is the obstacle, to each lever but the priority, of a queue with nodes whose GPUs come through DRA.
func (q *Queue) offersByDRA() obstacle {
	for _, flavor := range q.flavors {
		if slices.ContainsFunc(flavor.Nodes, func(n *Node) bool { return n.onlyByDRA }) {
			return obstacle{why: "flavor " + flavor.Name + " offers GPUs through DRA, and " + whyOnlyBoosts}
		}
	}
	return obstacle{}
}

// claimsGPUs reports whether the last read saw that a Workload on the home cluster gets GPUs by resource claims.
func (f *Fleet) claimsGPUs(w *object.Workload) bool {
	claims := f.home.claims[w.UID]
	return claims.GPUResources != nil || claims.WhyNotModelled != ""
}

// claimsRuleOut reports whether a Workload's own claims rule a lever out, whatever its queue.
func (f *Fleet) claimsRuleOut(w *object.Workload, kind model.ActionKind) bool {
	return kind != model.ActionPriority && f.claimsGPUs(w)
}
