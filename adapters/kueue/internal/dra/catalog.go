// Package dra reads the GPUs that a cluster offers through Dynamic Resource Allocation (DRA), and gives them the form
// of a device plugin's: a node has so many by a resource name, and a pod asks for so many. The name of a DeviceClass's
// devices is the one that Kubernetes gives them, such as deviceclass.resource.kubernetes.io/gpu.nvidia.com.
//
// Start with [NewCatalog]. It makes no API calls.
package dra

import (
	"maps"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"

	"dayahead/adapters/kueue/internal/object"
)

// Objects are the objects of DRA on one API server.
type Objects struct {
	Classes   []*object.DeviceClass
	Slices    []*object.ResourceSlice
	Claims    []*object.Claim
	Templates []*object.ClaimTemplate
	// Hidden says that Dayahead's role may not list them all. The lists are then empty.
	Hidden bool
}

const (
	classPrefix = "deviceclass.resource.kubernetes.io/"
	// conditionMark joins the two parts of the resource name that Dayahead makes up for a request with selectors of its
	// own: the class's resource name, and the selectors' expression. An example is
	// "deviceclass.resource.kubernetes.io/gpu.nvidia.com if (device.attributes['gpu.nvidia.com'].productName ==
	// 'H100')".
	conditionMark = " if "
)

// gpuDrivers are the drivers whose devices count as GPUs whatever the configuration says.
var gpuDrivers = []string{"gpu.nvidia.com", "gpu.amd.com"}

// Catalog knows one cluster's devices.
type Catalog struct {
	// configured are the resource names that the configuration counts as GPUs.
	configured []core.ResourceName
	// selectors says, for each resource name of a class, which devices a pod gets by that name.
	selectors map[core.ResourceName]selector
	// gpuDrivers are the drivers whose devices count as GPUs: the package's gpuDrivers, and those of the classes that
	// are in configured.
	gpuDrivers []string
	devices    map[deviceID]*device
	byNode     map[string][]*device
	// templates and claims go by "namespace/name".
	templates, claims map[string]*object.ClaimSpec
	// podGPUs counts the GPUs that each pod has by claims, by the pod's UID.
	podGPUs map[string]int64
}

// NewCatalog indexes a cluster's objects. configured are the names that the configuration counts as GPUs, each of which
// may also be the name of a DeviceClass.
func NewCatalog(o Objects, configured []core.ResourceName) *Catalog {
	c := &Catalog{
		configured: configured, selectors: map[core.ResourceName]selector{}, gpuDrivers: slices.Clone(gpuDrivers),
		templates: map[string]*object.ClaimSpec{}, claims: map[string]*object.ClaimSpec{},
	}
	c.addClasses(o.Classes)
	c.addDevices(o.Slices)
	c.countClaimedGPUs(o.Claims)
	for _, template := range o.Templates {
		c.templates[template.Namespace+"/"+template.Name] = &template.Spec.Spec
	}
	for _, claim := range o.Claims {
		c.claims[claim.Namespace+"/"+claim.Name] = &claim.Spec
	}
	return c
}

// addClasses stores each class's selector under the class's resource names: classPrefix with its name, and its extended
// resource name if it has one. It adds the drivers of the configured classes to gpuDrivers. Of several classes with one
// extended resource name, Kubernetes takes the newest, and then the first in the alphabet.
func (c *Catalog) addClasses(classes []*object.DeviceClass) {
	lastWins := func(a, b *object.DeviceClass) int {
		if order := a.CreationTimestamp.Compare(b.CreationTimestamp.Time); order != 0 {
			return order
		}
		return strings.Compare(b.Name, a.Name)
	}
	for _, class := range slices.SortedFunc(slices.Values(classes), lastWins) {
		var s selector
		s.narrow(joinSelectors(class.Spec.Selectors))
		own, extended := core.ResourceName(classPrefix+class.Name), class.Spec.ExtendedResourceName
		c.selectors[own] = s
		if extended != "" {
			c.selectors[extended] = s
		}
		isConfigured := slices.ContainsFunc(c.configured, func(name core.ResourceName) bool {
			return name == own || name == extended || string(name) == class.Name
		})
		if isConfigured && s.driverName() != "" {
			c.gpuDrivers = append(c.gpuDrivers, s.driverName())
		}
	}
}

// selectorOf returns the selector of the devices that a pod gets by a resource name, with any condition after
// conditionMark. The second result is false if no DeviceClass has that name.
func (c *Catalog) selectorOf(name core.ResourceName) (selector, bool) {
	class, condition, _ := strings.Cut(string(name), conditionMark)
	s, known := c.selectors[core.ResourceName(class)]
	s.narrow(condition)
	return s, known
}

// isGPUResource reports whether a resource name stands for whole GPUs of this cluster's DRA.
func (c *Catalog) isGPUResource(name core.ResourceName) bool {
	s, known := c.selectorOf(name)
	return known && slices.Contains(c.gpuDrivers, s.driverName()) && !s.selectsParts()
}

// GPUResources returns the resource names of the classes whose devices are whole GPUs.
func (c *Catalog) GPUResources() []core.ResourceName {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.selectors)), func(name core.ResourceName) bool { return !c.isGPUResource(name) })
}

// Unreadable returns the configured resource names that DRA serves by selectors which Dayahead does not fully understand.
func (c *Catalog) Unreadable() []core.ResourceName {
	return slices.DeleteFunc(slices.Clone(c.configured), func(name core.ResourceName) bool { return !c.selectors[name].partial })
}
