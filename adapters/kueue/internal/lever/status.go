package lever

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"dayahead/adapters/kueue/internal/kube"
)

// status is a copy of a Workload's status as raw JSON, to be edited and then applied. It must be applied whole, since
// server-side apply deletes the fields that are left out.
type status map[string]any

func (e *Edit) copyStatus() status {
	read, _ := e.raw.Object["status"].(map[string]any)
	if read == nil {
		return status{}
	}
	return runtime.DeepCopyJSON(read)
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (s status) list(field string) []any {
	list, _ := s[field].([]any)
	return list
}

// setEntry removes from the list s[field] each entry whose key has the given value. Unless entry is nil, it then
// appends entry, with that key and value and with the present time as its lastTransitionTime.
func (s status) setEntry(field, key, value string, entry map[string]any) {
	list := slices.DeleteFunc(s.list(field), func(item any) bool { return item.(map[string]any)[key] == value })
	if entry != nil {
		entry[key] = value
		entry["lastTransitionTime"] = formatTime(time.Now())
		list = append(list, entry)
	}
	s[field] = list
	if len(list) == 0 {
		delete(s, field)
	}
}

func (s status) setCondition(kind, state, reason, message string) {
	s.setEntry("conditions", "type", kind, map[string]any{"status": state, "reason": reason, "message": message})
}

// setRequeueAt sets requeueState.requeueAt, or removes it for the zero time.
func (s status) setRequeueAt(t time.Time) {
	state, _ := s["requeueState"].(map[string]any)
	if state == nil {
		state = map[string]any{}
	}
	state["requeueAt"] = formatTime(t)
	if t.IsZero() {
		delete(state, "requeueAt")
	}
	s["requeueState"] = state
	if len(state) == 0 {
		delete(s, "requeueState")
	}
}

// applyStatus writes a status under a field manager's name. Unless version is empty, the write fails with a conflict
// if the Workload has another resourceVersion.
func (e *Edit) applyStatus(ctx context.Context, manager, version string, s status) error {
	metadata := map[string]any{"name": e.Name, "namespace": e.Namespace}
	if version != "" {
		metadata["resourceVersion"] = version
	}
	return e.acceptResponse(e.editor.ApplyStatus(ctx, kube.Workloads, e.Namespace, e.Name, manager, map[string]any{
		"apiVersion": e.raw.GetAPIVersion(), "kind": "Workload", "metadata": metadata, "status": s,
	}))
}
