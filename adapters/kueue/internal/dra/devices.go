package dra

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dayahead/adapters/kueue/internal/object"
)

// This file finds the devices that each node has, and those that each pod holds.

type deviceID struct{ driver, pool, name string }

type device struct {
	*object.Device
	driver string
	// ofGPU says that the device is a GPU or a part of one.
	ofGPU bool
}

// attribute returns the value of an attribute by "domain/name", or "".
func (d *device) attribute(name string) string {
	value := cmp.Or(d.Attributes[name].String, d.Attributes[strings.TrimPrefix(name, d.driver+"/")].String, new(""))
	return *value
}

// isPartType reports whether a GPU driver's attribute "type" names something other than a whole GPU for containers.
func isPartType(deviceType string) bool {
	return slices.ContainsFunc([]string{"mig", "partition", "vfio"}, func(word string) bool {
		return strings.Contains(deviceType, word)
	})
}

func (d *device) isWholeGPU() bool { return d.ofGPU && !isPartType(d.attribute(d.driver+"/type")) }

func (d *device) isTainted() bool {
	for _, taint := range d.Taints {
		if taint.Effect == core.TaintEffectNoSchedule || taint.Effect == core.TaintEffectNoExecute {
			return true
		}
	}
	return false
}

// addDevices indexes the devices of each pool's newest slices.
func (c *Catalog) addDevices(all []*object.ResourceSlice) {
	newest := map[deviceID]int64{}
	poolOf := func(s *object.ResourceSlice) deviceID { return deviceID{driver: s.Spec.Driver, pool: s.Spec.Pool.Name} }
	for _, s := range all {
		newest[poolOf(s)] = max(newest[poolOf(s)], s.Spec.Pool.Generation)
	}
	c.devices, c.byNode = map[deviceID]*device{}, map[string][]*device{}
	for _, s := range all {
		if s.Spec.Pool.Generation < newest[poolOf(s)] {
			continue
		}
		for i := range s.Spec.Devices {
			d := &device{Device: &s.Spec.Devices[i], driver: s.Spec.Driver, ofGPU: slices.Contains(c.gpuDrivers, s.Spec.Driver)}
			id := deviceID{d.driver, s.Spec.Pool.Name, d.Name}
			if c.devices[id] != nil {
				continue
			}
			c.devices[id] = d
			node := cmp.Or(s.Spec.NodeName, d.NodeName)
			c.byNode[node] = append(c.byNode[node], d)
		}
	}
}

// Node is what one node offers through DRA.
type Node struct {
	// GPUs counts the whole GPUs, and Healthy those of them that have no taint.
	GPUs, Healthy int
	// Product is the driver's name for the GPUs' type, or "".
	Product string
	// Shared says that a pod can take a part of one of those GPUs.
	Shared bool
	// Offers counts the devices by the resource names under which a pod can get them.
	Offers map[core.ResourceName]int
}

// Node returns what the named node offers. Its Offers are counted for the resource names of all classes, and for
// moreNames, which may have names with a condition from [Workload.GPUResources].
func (c *Catalog) Node(name string, moreNames []core.ResourceName) (n Node) {
	devices := c.byNode[name]
	if devices == nil {
		return n
	}
	for _, d := range devices {
		if !d.isWholeGPU() {
			// A part that overlaps other devices, such as a MIG slice that is made on demand, can be cut from a GPU
			// that is also listed whole. A vfio device is no such part: it is a whole GPU for a virtual machine.
			n.Shared = n.Shared || d.ofGPU && len(d.ConsumesCounters) > 0 && !strings.Contains(d.attribute(d.driver+"/type"), "vfio")
			continue
		}
		n.GPUs++
		if !d.isTainted() {
			n.Healthy++
		}
		n.Product = cmp.Or(n.Product, d.attribute(d.driver+"/productName"))
		n.Shared = n.Shared || d.AllowMultipleAllocations
	}
	n.Offers = map[core.ResourceName]int{}
	for _, resourceName := range slices.AppendSeq(slices.Clone(moreNames), maps.Keys(c.selectors)) {
		if count := c.count(devices, resourceName); count > 0 {
			n.Offers[resourceName] = count
		}
	}
	return n
}

// count returns how many of the devices a pod can get by a resource name.
func (c *Catalog) count(devices []*device, name core.ResourceName) (count int) {
	s, known := c.selectorOf(name)
	onlyGPUs := c.isGPUResource(name)
	for _, d := range devices {
		if known && s.matches(d) && (d.isWholeGPU() || !onlyGPUs) {
			count++
		}
	}
	return count
}

// countClaimedGPUs fills in podGPUs. The GPUs of a claim that several pods share count for the first.
func (c *Catalog) countClaimedGPUs(claims []*object.Claim) {
	c.podGPUs = map[string]int64{}
	for _, claim := range claims {
		if len(claim.Status.ReservedFor) == 0 || claim.IsForExtendedResource() {
			continue
		}
		for _, given := range claim.Status.Allocation.Devices.Results {
			d := c.devices[deviceID{given.Driver, given.Pool, given.Device}]
			if d != nil && d.isWholeGPU() && !given.AdminAccess {
				c.podGPUs[claim.Status.ReservedFor[0].UID]++
			}
		}
	}
}

// Pod returns the pod, or a copy whose requests also have the GPUs that it holds by claims.
func (c *Catalog) Pod(p *object.Pod) *object.Pod {
	gpus := c.podGPUs[string(p.UID)]
	if gpus == 0 {
		return p
	}
	copied := *p
	// Of a pod's GPUs only the number is used, so any name that counts as GPUs will do.
	copied.Requests = withMore(p.Requests, c.configured[0], gpus)
	return &copied
}

// withMore returns a copy of a list that has more of one resource.
func withMore(list core.ResourceList, name core.ResourceName, more int64) core.ResourceList {
	sum := core.ResourceList{}
	maps.Copy(sum, list)
	sum[name] = *resource.NewQuantity(object.Amount(list[name], 0)+min(more, object.MaxAmount), resource.DecimalSI)
	return sum
}
