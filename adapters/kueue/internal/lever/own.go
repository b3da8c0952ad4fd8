package lever

import (
	"context"
	"errors"
	"maps"
	"math"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/object"
)

// own is a Workload of Dayahead's own. It has no Job, so it never has pods.
type own struct {
	role, namespace, queue string
	priority               int32
	// life counts from its admission. Kueue then frees what it holds.
	life          time.Duration
	metadata, set map[string]any
	pod           core.PodSpec
}

func (h Hand) create(ctx context.Context, o own) (*Edit, error) {
	metadata := map[string]any{"generateName": "dayahead-" + o.role + "-", "labels": map[string]any{object.RoleKey: o.role}}
	set := map[string]any{"name": "main", "count": 1, "template": map[string]any{"spec": o.pod}}
	maps.Copy(metadata, o.metadata)
	maps.Copy(set, o.set)
	e := &Edit{hand: h}
	err := e.take(h.Create(ctx, kube.Workloads, o.namespace, map[string]any{"kind": "Workload", "metadata": metadata, "spec": map[string]any{
		"queueName": o.queue, "priority": o.priority, "maximumExecutionTimeSeconds": int64(o.life.Seconds()) + 1, "podSets": []any{set},
	}}))
	if err != nil {
		return nil, err
	}
	h.Mirror.Add(e.Workload)
	// Under waitForPodsReady, Kueue would otherwise admit nothing else while it waits for pods that never come.
	ready := status{}
	ready.condition("PodsReady", "True", "Started", "Dayahead: it has no pods")
	if err := e.apply(ctx, kube.Manager, "", ready); err != nil {
		return nil, errors.Join(err, h.Remove(context.WithoutCancel(ctx), e.Workload))
	}
	return e, nil
}

// Cover makes a placeholder that takes GPUs of a node for a waiting job, as soon as they are free.
func (h Hand) Cover(ctx context.Context, f *fleet.Fleet, job *object.Workload, flavor *fleet.Flavor, node *fleet.Node, gpus int, life time.Duration) error {
	version, err := h.Version(ctx, kube.Workloads)
	if err != nil {
		return err
	}
	first := f.Fit(job).Sets[0]
	o := own{role: object.Placeholder, namespace: job.Namespace, queue: job.Spec.QueueName, priority: math.MaxInt32, life: life, metadata: map[string]any{
		"annotations":     map[string]any{object.NodeKey: node.ID},
		"ownerReferences": []any{map[string]any{"apiVersion": kube.KueueGroup + "/" + version, "kind": "Workload", "name": job.Name, "uid": job.UID}},
	}}
	requests := core.ResourceList{}
	for _, name := range f.GPUResources {
		if asked := first.Requests[name]; !asked.IsZero() && len(requests) == 0 {
			requests[name] = *resource.NewQuantity(int64(gpus), resource.DecimalSI)
		}
	}
	o.pod = core.PodSpec{
		Containers:   []core.Container{{Name: "none", Image: "none", Resources: core.ResourceRequirements{Requests: requests, Limits: requests}}},
		NodeSelector: map[string]string{}, Tolerations: first.Template.Spec.Tolerations,
	}
	if pin, err := f.Pin(job, []string{node.Pool.Name}); err == nil && !flavor.Exact() {
		o.pod.Affinity = &core.Affinity{NodeAffinity: &core.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: pin.Over(nil)}}
	}
	maps.Copy(o.pod.NodeSelector, flavor.Spec.NodeLabels)
	if flavor.Exact() {
		o.pod.NodeSelector[core.LabelHostname] = node.Labels[core.LabelHostname]
	}
	if flavor.Levels != nil {
		o.set = map[string]any{"topologyRequest": map[string]any{"required": flavor.Levels[len(flavor.Levels)-1]}}
	}
	_, err = h.create(ctx, o)
	return err
}
