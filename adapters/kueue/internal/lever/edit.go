// Package lever makes each single write to a cluster. Every one carries the version that was just
// read, so none is made over someone else's.
package lever

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Ref names one Workload for good.
type Ref struct {
	Namespace, Name string
	UID             types.UID
}

// RefOf returns a Workload's name.
func RefOf(w *object.Workload) Ref { return Ref{w.Namespace, w.Name, w.UID} }

func (r Ref) String() string { return r.Namespace + "/" + r.Name + "/" + string(r.UID) }

// ParseRef reads what String gives.
func ParseRef(text string) (Ref, error) {
	parts := strings.Split(text, "/")
	if len(parts) != 3 {
		return Ref{}, fmt.Errorf("%q is not a Workload: %w", text, model.ErrGone)
	}
	return Ref{parts[0], parts[1], types.UID(parts[2])}, nil
}

// Hand writes to one cluster.
type Hand struct {
	*kube.Client
	// Mirror, if there is one, is told of each write before the watch brings it.
	Mirror *object.Mirror
}

// Edit is a Workload that was just read. After a write it is the Workload as written.
type Edit struct {
	*object.Workload
	raw  *kube.Object
	hand Hand
}

// Open fails with [model.ErrGone] for a Workload that is deleted, or replaced by another of its name.
func (h Hand) Open(ctx context.Context, ref Ref) (*Edit, error) {
	e := &Edit{hand: h}
	err := e.take(h.Get(ctx, kube.Workloads, ref.Namespace, ref.Name))
	if errors.Is(err, model.ErrGone) || err == nil && e.UID != ref.UID {
		h.Mirror.Drop(ref.UID)
		return nil, fmt.Errorf("its Workload %s: %w", ref.Name, model.ErrGone)
	}
	return e, err
}

func (e *Edit) take(raw *kube.Object, err error) error {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(status) {
		return model.ErrGone
	}
	if err != nil {
		return err
	}
	w, err := object.Decode[object.Workload](raw)
	if err == nil {
		e.Workload, e.raw = w, raw
		e.hand.Mirror.Update(w)
	}
	return err
}

// Edit reads a Workload and hands it to change, and does both again while a write meets a newer version.
func (h Hand) Edit(ctx context.Context, ref Ref, change func(*Edit) error) error {
	return again(ctx, func() error {
		e, err := h.Open(ctx, ref)
		if err != nil {
			return err
		}
		return change(e)
	})
}

func again(ctx context.Context, try func() error) (err error) {
	const tries = 12
	for i := range tries {
		if err = try(); !apierrors.IsConflict(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rand.N(time.Duration(i+1) * 20 * time.Millisecond)):
		}
	}
	return fmt.Errorf("it was changed by others during each of %d tries: %w", tries, err)
}

// Save writes a record and, in the same patch, the priority and affinities that follow from it.
// A value that a person has changed stays when its part of the record goes.
func (e *Edit) Save(ctx context.Context, next object.Record) error {
	if reflect.DeepEqual(next, e.Record) && !e.BoostWasReset && (next != object.Record{} || e.Annotations[object.RecordKey] == "") {
		return nil
	}
	spec := map[string]any{}
	switch was := e.Record.Priority; {
	case e.PriorityOverridden():
	case next.Priority != nil:
		spec["priority"] = next.Priority.Set
	case was != nil:
		spec["priority"] = was.Was
	}
	if !reflect.DeepEqual(next.Pin, e.Record.Pin) && (next.Pin == nil || !e.PinOverridden()) && !e.Is(object.QuotaReserved) {
		sets, err := e.pinned(next.Pin)
		if err != nil {
			return err
		}
		spec["podSets"] = sets
	}
	return e.merge(ctx, map[string]any{object.RecordKey: next.Annotation()}, spec)
}

func (e *Edit) merge(ctx context.Context, annotations, spec map[string]any) error {
	return e.take(e.hand.Merge(ctx, kube.Workloads, e.Namespace, e.Name, map[string]any{
		"metadata": map[string]any{"resourceVersion": e.ResourceVersion, "annotations": annotations}, "spec": spec,
	}))
}

// pinned returns the pod sets as the server has them, with only their required node affinity changed.
func (e *Edit) pinned(pin *object.Pin) ([]any, error) {
	sets, _, err := unstructured.NestedSlice(e.raw.Object, "spec", "podSets")
	for i := 0; err == nil && i < len(sets); i++ {
		set, raw := &e.Spec.PodSets[i], sets[i].(map[string]any)
		affinity := e.OwnAffinity(set)
		if pin != nil {
			if _, covered := pin.Was[set.Name]; covered {
				affinity = pin.Over(affinity)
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
		for empty := set.Affinity() != nil; empty && len(path) > 2; {
			unstructured.RemoveNestedField(raw, path...)
			path = path[:len(path)-1]
			rest, _, _ := unstructured.NestedMap(raw, path...)
			empty = len(rest) == 0
		}
	}
	return sets, err
}

// Remove deletes a Workload that Dayahead made.
func (h Hand) Remove(ctx context.Context, w *object.Workload) error {
	if w.Role() == "" {
		return fmt.Errorf("workload %s/%s is not Dayahead's own, and is not deleted", w.Namespace, w.Name)
	}
	err := h.Delete(ctx, kube.Workloads, w.Namespace, w.Name, meta.Preconditions{UID: &w.UID})
	if err == nil {
		h.Mirror.Drop(w.UID)
	}
	return err
}

// SetPin pins the pod sets that ask for GPUs, or takes the pin back if it has neither pools nor racks.
func (e *Edit) SetPin(ctx context.Context, pin object.Pin, settings fleet.Settings) error {
	next := e.Record
	next.Pin, pin.Was = &pin, map[string]*core.NodeSelector{}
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

// Unpin takes off a pin that lingers. The record of one that a person has changed stays, to show that.
func (e *Edit) Unpin(ctx context.Context) error {
	switch {
	case !e.PinLingers():
		return nil
	case e.Record.Pin.Withdrawn:
		return e.SetPin(ctx, object.Pin{}, fleet.Settings{})
	}
	sets, err := e.pinned(nil)
	if err != nil {
		return err
	}
	return e.merge(ctx, map[string]any{}, map[string]any{"podSets": sets})
}
