package lever

import (
	"context"
	"reflect"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/object"
)

// podSetsWithPin returns the Workload's raw pod sets, with each required node affinity set to the owner's plus the
// pin. A nil pin gives the owner's alone. All other fields stay as the server sent them.
func (e *Edit) podSetsWithPin(pin *object.Pin) ([]any, error) {
	sets, _, err := unstructured.NestedSlice(e.raw.Object, "spec", "podSets")
	for i := 0; err == nil && i < len(sets); i++ {
		set := &e.Spec.PodSets[i]
		raw := sets[i].(map[string]any)
		affinity := e.OwnAffinity(set)
		if pin != nil {
			// pin.Was has an entry, with the owner's affinity, for each pod set that the pin applies to.
			if _, covered := pin.Was[set.Name]; covered {
				affinity = pin.AddTo(affinity)
			}
		}
		if reflect.DeepEqual(affinity, set.Affinity()) {
			continue
		}
		path := []string{"template", "spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"}
		if affinity != nil {
			var value map[string]any
			if value, err = runtime.DefaultUnstructuredConverter.ToUnstructured(affinity); err == nil {
				err = unstructured.SetNestedMap(raw, value, path...)
			}
			continue
		}
		// The owner had no such affinity. Remove the field, and then nodeAffinity and affinity if that leaves them
		// empty.
		for empty := set.Affinity() != nil; empty && len(path) > 2; {
			unstructured.RemoveNestedField(raw, path...)
			path = path[:len(path)-1]
			rest, _, _ := unstructured.NestedMap(raw, path...)
			empty = len(rest) == 0
		}
	}
	return sets, err
}

// SetPin applies a pin to the pod sets that ask for GPUs, and records their owner's affinities. A pin with neither
// pools nor racks takes the present pin back.
func (e *Edit) SetPin(ctx context.Context, pin object.Pin, settings fleet.Settings) error {
	next := e.Record
	next.Pin = &pin
	pin.Was = map[string]*core.NodeSelector{}
	for i := range e.Spec.PodSets {
		if set := &e.Spec.PodSets[i]; settings.GPUs(set.Requests) > 0 {
			pin.Was[set.Name] = e.OwnAffinity(set)
		}
	}
	if pin.Pools == nil && pin.Racks == nil {
		next.Pin = nil
	}
	return e.Save(ctx, next)
}

// RemoveStalePin takes off a pin that was withdrawn while the job had quota, or whose affinity a person has changed on
// one pod set. In the second case the pin stays in Dayahead's record on the Workload, so that the person's change can
// still be recognised.
func (e *Edit) RemoveStalePin(ctx context.Context) error {
	switch {
	case !e.HasStalePin():
		return nil
	// The pin was taken back while the job had quota. The empty pin removes it, and needs no settings.
	case e.Record.Pin.Withdrawn:
		return e.SetPin(ctx, object.Pin{}, fleet.Settings{})
	}
	sets, err := e.podSetsWithPin(nil)
	if err != nil {
		return err
	}
	return e.patch(ctx, map[string]any{}, map[string]any{"podSets": sets})
}
