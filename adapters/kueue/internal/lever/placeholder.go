package lever

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/object"
)

// ownWorkload describes a Workload that Dayahead creates: a placeholder or the test Workload. No Job owns it, so it
// never has pods.
type ownWorkload struct {
	// role is object.Placeholder or object.Probe, and queue names a LocalQueue.
	role, namespace, queue string
	priority               int32
	// lifetime counts from the admission. After that time Kueue frees the Workload's quota.
	lifetime time.Duration
	// metadata and podSet are raw fields that are laid over the defaults.
	metadata, podSet map[string]any
	pod              core.PodSpec
}

// create creates the Workload, and marks it as PodsReady.
func (ed Editor) create(ctx context.Context, o ownWorkload) (*Edit, error) {
	metadata := map[string]any{
		"generateName": "dayahead-" + o.role + "-", "labels": map[string]any{object.RoleKey: o.role},
	}
	set := map[string]any{"name": "main", "count": 1, "template": map[string]any{"spec": o.pod}}
	maps.Copy(metadata, o.metadata)
	maps.Copy(set, o.podSet)
	spec := map[string]any{
		"queueName": o.queue, "priority": o.priority, "podSets": []any{set},
		"maximumExecutionTimeSeconds": int64(o.lifetime.Seconds()) + 1, // rounded up
	}
	body := map[string]any{"kind": "Workload", "metadata": metadata, "spec": spec}
	e := &Edit{editor: ed}
	err := e.acceptResponse(ed.Create(ctx, kube.Workloads, o.namespace, body))
	if err != nil {
		return nil, err
	}
	ed.Cache.Add(e.Workload)
	// Under waitForPodsReady, Kueue would otherwise admit nothing else while it waits for pods that never come.
	ready := status{}
	ready.setCondition("PodsReady", "True", "Started", "Dayahead: it has no pods")
	// The empty resourceVersion makes the write unconditional.
	if err := e.applyStatus(ctx, kube.FieldManager, "", ready); err != nil {
		return nil, errors.Join(err, ed.DeleteOwn(context.WithoutCancel(ctx), e.Workload))
	}
	return e, nil
}

// CreatePlaceholder creates a Workload that takes some GPUs of a reserved node as soon as they are free, to keep them
// for a waiting job. The placeholder is in the job's queue, has the highest priority, and is owned by the job's
// Workload. If Kueue does not assign nodes in the flavor, the placeholder keeps only quota.
func (ed Editor) CreatePlaceholder(
	ctx context.Context, f *fleet.Fleet, job *object.Workload,
	flavor *fleet.Flavor, node *fleet.Node, gpus int, lifetime time.Duration,
) error {
	version, err := ed.Version(ctx, kube.Workloads)
	if err != nil {
		return err
	}
	// first is the job's first pod set that asks for GPUs.
	first := f.Fit(job).Sets[0]
	owner := map[string]any{
		"apiVersion": kube.KueueGroup + "/" + version, "kind": "Workload", "name": job.Name, "uid": job.UID,
	}
	o := ownWorkload{
		role: object.Placeholder, namespace: job.Namespace, queue: job.Spec.QueueName,
		priority: math.MaxInt32, lifetime: lifetime,
		metadata: map[string]any{"annotations": map[string]any{object.NodeKey: node.ID}, "ownerReferences": []any{owner}},
	}
	// The placeholder asks for the same kind of GPU resource as the job.
	requests := core.ResourceList{}
	for _, name := range f.GPUResources {
		if asked := first.Requests[name]; !asked.IsZero() && len(requests) == 0 {
			requests[name] = *resource.NewQuantity(int64(gpus), resource.DecimalSI)
		}
	}
	o.pod = core.PodSpec{
		Containers: []core.Container{
			{Name: "none", Image: "none", Resources: core.ResourceRequirements{Requests: requests, Limits: requests}},
		},
		NodeSelector: map[string]string{}, Tolerations: first.Template.Spec.Tolerations,
	}
	maps.Copy(o.pod.NodeSelector, flavor.Spec.NodeLabels)
	// Kueue assigns nodes only in a topology that goes down to the hostname. Elsewhere it chooses only the flavor.
	if flavor.AssignsNodes() {
		o.pod.NodeSelector[core.LabelHostname] = node.Labels[core.LabelHostname]
	} else {
		o.pod.Affinity = f.Queue(job).OnlyFlavor(flavor)
	}
	// In a flavor with a topology, the placeholder asks for the narrowest level.
	if flavor.Levels != nil {
		o.podSet = map[string]any{"topologyRequest": map[string]any{"required": flavor.Levels[len(flavor.Levels)-1]}}
	}
	_, err = ed.create(ctx, o)
	return err
}

// RequeuePlaceholder has Kueue try a waiting placeholder at once, as it does after any change to a Workload's spec. The
// change is to switch between the two highest priorities. That takes one request, with no read and no conflict.
func (ed Editor) RequeuePlaceholder(ctx context.Context, w *object.Workload) error {
	if w.Role() != object.Placeholder {
		return fmt.Errorf("workload %s/%s is no placeholder, and is not changed", w.Namespace, w.Name)
	}
	priority := int32(math.MaxInt32)
	if w.Spec.Priority == priority {
		priority--
	}
	e := &Edit{editor: ed}
	// The server refuses the patch if another Workload has taken the name, since a UID cannot be changed.
	return e.acceptResponse(ed.MergePatch(ctx, kube.Workloads, w.Namespace, w.Name, map[string]any{
		"metadata": map[string]any{"uid": w.UID}, "spec": map[string]any{"priority": priority},
	}))
}
