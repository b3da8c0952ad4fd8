package lever

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/object"
)

// Pods returns those of a Workload that have not ended. On a worker they go by its copy.
func Pods(ctx context.Context, c *kube.Client, w *object.Workload, worker bool) ([]*object.Pod, error) {
	pods, _, err := kube.List(ctx, c, kube.Query{Resource: kube.Pods, Namespace: w.Namespace, Fields: object.LivePods}, object.Decode[object.Pod])
	return slices.DeleteFunc(pods, func(p *object.Pod) bool {
		return !w.Has(p) && (!worker || !slices.ContainsFunc(p.OwnerReferences, func(o object.OwnerReference) bool {
			return o.Kind == w.Owner().Kind && o.Name == w.Owner().Name
		}))
	}), err
}

// Warn tells pods when they will be stopped, or with the zero time that they will not.
func Warn(ctx context.Context, c *kube.Client, pods []*object.Pod, at time.Time) (err error) {
	var value any
	if !at.IsZero() {
		value = stamp(at)
	}
	for _, p := range pods {
		if at.IsZero() && p.Annotations[object.WarningKey] == "" {
			continue
		}
		patch := map[string]any{"metadata": map[string]any{"uid": p.UID, "annotations": map[string]any{object.WarningKey: value}}}
		if _, failure := c.Merge(ctx, kube.Pods, p.Namespace, p.Name, patch); !apierrors.IsNotFound(failure) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// OwnerResource guesses the resource of an owner from its kind.
func OwnerResource(owner object.OwnerReference) kube.Resource {
	plural, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind))
	return kube.Resource{Group: plural.Group, Version: plural.Version, Name: plural.Resource}
}

// ErrUnsafe says that a pause would harm a job.
var ErrUnsafe = errors.New("it is not paused")

// MayPause reads the job's tags again, and fails with [ErrUnsafe] unless [fleet.Fleet.MayPause] allows the pause.
func (h Hand) MayPause(ctx context.Context, f *fleet.Fleet, w *object.Workload) error {
	owner, err := h.owner(ctx, w)
	if err != nil {
		return err
	}
	if refusal := f.MayPause(w, fleet.Tags(w, owner)); refusal != nil {
		return fmt.Errorf("%w: %w", ErrUnsafe, refusal)
	}
	return nil
}

// owner returns nil for one that may not be read, or is of a kind that is never paused.
func (h Hand) owner(ctx context.Context, w *object.Workload) (*object.Owner, error) {
	if !w.Resumable() {
		return nil, nil
	}
	raw, err := h.Get(ctx, OwnerResource(w.Owner()), w.Namespace, w.Owner().Name)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return object.Decode[object.Owner](raw)
}
