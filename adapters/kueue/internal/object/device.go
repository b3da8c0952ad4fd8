package object

import core "k8s.io/api/core/v1"

// This file has the objects of Dynamic Resource Allocation (DRA), in resource.k8s.io/v1.

// DeviceClass is a kind of device that pods can claim. With an ExtendedResourceName they can also ask for its devices
// by that name, as from a device plugin.
type DeviceClass struct {
	Meta `json:"metadata"`
	Spec struct {
		Selectors            []DeviceSelector
		ExtendedResourceName core.ResourceName
	}
}

// DeviceSelector is a condition on a device, in the language CEL.
type DeviceSelector struct{ CEL struct{ Expression string } }

// ResourceSlice lists some of the devices that a driver offers. Of one pool's slices, only those of the highest
// generation count.
type ResourceSlice struct {
	Spec struct {
		Driver, NodeName string
		Pool             struct {
			Name       string
			Generation int64
		}
		Devices []Device
	}
}

// Device is an entry of a ResourceSlice. It has a NodeName if its slice has none.
type Device struct {
	Name, NodeName string
	// Attributes go by a name that may leave out the driver's domain. Only strings are kept.
	Attributes map[string]struct{ String *string }
	Taints     []struct{ Effect core.TaintEffect }
	// ConsumesCounters is not empty if the device overlaps others, as the possible partitions of a GPU do.
	ConsumesCounters []struct{}
	// AllowMultipleAllocations says that several claims can share the device.
	AllowMultipleAllocations bool
}

// ClaimTemplate is a ResourceClaimTemplate, from which each pod gets a claim of its own.
type ClaimTemplate struct {
	Meta `json:"metadata"`
	Spec struct{ Spec ClaimSpec }
}

// ClaimSpec is what a claim asks for. Each request has either Exactly or a list of alternatives.
type ClaimSpec struct {
	Devices struct {
		Requests []struct {
			Exactly        *DeviceRequest
			FirstAvailable []DeviceRequest
		}
	}
}

// DeviceRequest asks for devices of a class: Count of them, which is 1 by default, or with the AllocationMode "All"
// all that a node has.
type DeviceRequest struct {
	DeviceClassName string
	Selectors       []DeviceSelector
	AllocationMode  string
	Count           int64
	// AdminAccess is for monitoring, and takes no device from others.
	AdminAccess bool
}

// Claim is a ResourceClaim, with the devices that it was given and the pods that use them.
type Claim struct {
	Meta   `json:"metadata"`
	Spec   ClaimSpec
	Status struct {
		Allocation struct {
			Devices struct {
				Results []struct {
					Driver, Pool, Device string
					AdminAccess          bool
				}
			}
		}
		ReservedFor []struct{ UID string }
	}
}

// IsForExtendedResource reports whether the scheduler made the claim for a pod that asks for its devices by a resource
// name. The pod's requests then show those devices already.
func (c *Claim) IsForExtendedResource() bool {
	return c.Annotations["resource.kubernetes.io/extended-resource-claim"] != ""
}
