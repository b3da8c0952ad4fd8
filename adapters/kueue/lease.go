package kueue

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// The dead-man switch is a Lease, which exists while something of Dayahead's may be in the cluster,
// and a CronJob that sweeps once it is stale.
const (
	leaseName    = "dayahead"
	ownNamespace = "dayahead"
	cronJobName  = "dayahead-dead-man"
)

// Swept is one thing of Dayahead's that was found in a cluster.
type Swept = lever.Swept

type lease struct {
	object.Meta `json:"metadata"`
	Spec        struct {
		RenewTime            meta.MicroTime
		LeaseDurationSeconds int64
	}
}

func (l *lease) due() time.Time {
	return l.Spec.RenewTime.Add(object.Seconds(l.Spec.LeaseDurationSeconds))
}

func (w *Writer) namespace(ctx context.Context) (string, error) {
	if named := w.reader.options.Namespace; named != "" {
		return named, nil
	}
	s, err := w.hand.Session()
	if err != nil {
		return "", err
	}
	if _, err = w.hand.Get(ctx, kube.Namespaces, "", ownNamespace); apierrors.IsNotFound(err) {
		return s.Namespace, nil
	}
	return ownNamespace, err
}

// lease returns nil if there is none.
func (w *Writer) lease(ctx context.Context) (l *lease, namespace string, err error) {
	if namespace, err = w.namespace(ctx); err != nil {
		return nil, "", err
	}
	raw, err := w.hand.Get(ctx, kube.Leases, namespace, leaseName)
	if apierrors.IsNotFound(err) {
		return nil, namespace, nil
	}
	if err == nil {
		l, err = object.Decode[lease](raw)
	}
	return l, namespace, err
}

// Recall needs nothing from the journal: each Workload says itself what is Dayahead's.
func (*Writer) Recall([]model.Change) {}

// Arm renews the Lease until a time. With nothing in force, and nothing left in the cluster, it deletes it.
func (w *Writer) Arm(ctx context.Context, inForce []model.Change, at time.Time) (err error) {
	if len(inForce) > 0 {
		err = w.renew(ctx, at)
	} else {
		err = w.retire(ctx, at)
	}
	if err != nil {
		return fmt.Errorf("the dead-man switch's Lease: %w", err)
	}
	return nil
}

// armed makes a write once the Lease is renewed.
func (w *Writer) armed(ctx context.Context, write func() error) error {
	if err := w.renew(ctx, time.Now().Add(w.options.DeadManDelay+w.options.Checkpoint)); err != nil {
		return err
	}
	return write()
}

func (w *Writer) renew(ctx context.Context, until time.Time) error {
	namespace, err := w.namespace(ctx)
	if err != nil {
		return err
	}
	spec := map[string]any{
		"holderIdentity": kube.Manager, "renewTime": time.Now().UTC().Format(meta.RFC3339Micro),
		"leaseDurationSeconds": int64(min(max(1, math.Ceil(time.Until(until).Seconds())), math.MaxInt32)),
	}
	if _, err = w.hand.Merge(ctx, kube.Leases, namespace, leaseName, map[string]any{"spec": spec}); apierrors.IsNotFound(err) {
		_, err = w.hand.Create(ctx, kube.Leases, namespace, map[string]any{"kind": "Lease", "metadata": map[string]any{"name": leaseName}, "spec": spec})
	}
	return err
}

// retire deletes the Lease, or renews it for what remains: a pause under way, or a running job's pin.
func (w *Writer) retire(ctx context.Context, until time.Time) error {
	l, namespace, err := w.lease(ctx)
	if l == nil {
		return err
	}
	workloads, _, err := kube.List(ctx, w.hand.Client, kube.Query{Resource: kube.Workloads}, object.Decode[object.Workload])
	if err != nil {
		return err
	}
	if slices.ContainsFunc(workloads, lever.Marked) {
		return w.renew(ctx, until)
	}
	return w.release(ctx, l, namespace)
}

// release leaves a Lease that has been renewed since it was read.
func (w *Writer) release(ctx context.Context, l *lease, namespace string) error {
	if err := w.hand.Delete(ctx, kube.Leases, namespace, leaseName, meta.Preconditions{ResourceVersion: &l.ResourceVersion}); !apierrors.IsConflict(err) {
		return err
	}
	return nil
}

// Sweep takes back all that Dayahead has set on the cluster. It goes by the records there, and needs no store.
func (w *Writer) Sweep(ctx context.Context) ([]Swept, error) {
	if _, err := version(ctx, w.hand.Client); err != nil {
		return nil, err
	}
	l, namespace, errLease := w.lease(ctx)
	swept, err := w.hand.Sweep(ctx, w.reader.workers)
	if len(swept) == 0 && apierrors.IsForbidden(errLease) {
		return nil, err // The role is shadow mode's.
	}
	if err == nil && l != nil && !slices.ContainsFunc(swept, func(s Swept) bool { return s.Stays != "" }) {
		err = w.release(ctx, l, namespace)
	}
	return swept, errors.Join(err, errLease)
}

// Due returns when the Lease goes stale, or the zero time if there is none.
func (w *Writer) Due(ctx context.Context) (time.Time, error) {
	l, _, err := w.lease(ctx)
	if l == nil {
		return time.Time{}, err
	}
	return l.due().UTC(), nil
}
