package lever

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/object"
)

// Kueue has no start time. It has a wait after a failed admission check, which it ends by itself, and
// holds and pauses borrow that. Kueue can clear only what its own field manager wrote, so they use that too.
const (
	kueueManager = "kueue-admission"
	checkReason  = "AdmissionCheck"
	// ownCheck keeps a StrictFIFO queue from starting a held Workload that was not at its head.
	// Kueue removes the entry after the wait, since no such check exists.
	ownCheck = "dayahead-hold"
)

// Delay is how Dayahead keeps a Workload out of the queue. The zero value is not at all.
type Delay struct {
	Until   time.Time
	Message string
}

// Due returns the delay that a Workload should have, and whether that takes a write. A fence that is
// not zero asks for it to be kept out until then, beside what its record says.
func Due(w *object.Workload, now, fence time.Time) (due Delay, differs bool) {
	const late = 5 * time.Second
	has, hold := Delay{w.RequeueAt(), w.Delay()}, w.Record.Hold
	switch {
	case !w.Active() || w.Is(object.Finished) || w.Copied():
		return has, false
	case w.Is(object.QuotaReserved):
		// The hold has leaked. While it stands, Kueue would neither evict the job nor apply its time limit.
		return Delay{}, has.Message != "" && !w.Is(object.Evicted)
	case !Delayable(w, now):
		return has, false
	case hold != nil && hold.Until.After(now):
		due = Delay{hold.Until, object.HeldMessage(hold.Until)}
	}
	if rest := stopping(w, now); has.Message != "" && has.Message != object.PausedMessage && rest.Until.After(due.Until) {
		due = rest
	}
	// A start time ends the wait after a pause, but not before the old pods are gone.
	lifted := hold != nil && !hold.Made.Before(w.Since(object.Evicted)) && w.Record.Pause == nil
	switch {
	case has.Message == object.PausedMessage && has.Until.After(now) && has.Until.After(due.Until) && !lifted:
		return has, false
	case fence.After(due.Until) && has.Message == object.FencedMessage && has.Until.After(now.Add(late)):
		return has, false
	case fence.After(due.Until):
		due = Delay{fence, object.FencedMessage}
	case due == Delay{}:
		return due, has.Message != "" && (has.Until.After(now) || has.Until.Before(now.Add(-late)))
	}
	return due, due.Message != has.Message || !due.Until.Equal(has.Until)
}

// stopping returns the delay that covers the grace period of a paused job's pods, while they may still be there.
func stopping(w *object.Workload, now time.Time) Delay {
	if gone := w.Since(object.Evicted).Add(w.Grace()); w.Record.Pause != nil && w.Is(object.Evicted) && gone.After(now) {
		return Delay{gone, object.PausedMessage}
	}
	return Delay{}
}

// Delayable is false while Kueue or a person decides when a Workload is queued again.
func Delayable(w *object.Workload, now time.Time) bool {
	switch delay := w.Delay(); {
	case w.HoldOverridden():
		return false
	case delay == "":
		return w.Condition(object.Requeued).Status != "False" && !w.RequeueAt().After(now)
	default:
		return delay == object.FencedMessage || delay == object.PausedMessage || w.RequeueAt().IsZero() || delay == object.HeldMessage(w.RequeueAt())
	}
}

// status is a copy of a Workload's status. It is applied whole, since what is left out is deleted.
type status map[string]any

func (e *Edit) status() status {
	read, _ := e.raw.Object["status"].(map[string]any)
	if read == nil {
		return status{}
	}
	return runtime.DeepCopyJSON(read)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (s status) list(field string) []any {
	list, _ := s[field].([]any)
	return list
}

// put replaces the entries of a list that have a value under a key. A nil entry only removes them.
func (s status) put(field, key, value string, entry map[string]any) {
	list := slices.DeleteFunc(s.list(field), func(item any) bool { return item.(map[string]any)[key] == value })
	if entry != nil {
		entry[key], entry["lastTransitionTime"] = value, stamp(time.Now())
		list = append(list, entry)
	}
	if s[field] = list; len(list) == 0 {
		delete(s, field)
	}
}

func (s status) condition(kind, state, reason, message string) {
	s.put("conditions", "type", kind, map[string]any{"status": state, "reason": reason, "message": message})
}

func (s status) requeueAt(t time.Time) {
	state, _ := s["requeueState"].(map[string]any)
	if state == nil {
		state = map[string]any{}
	}
	if state["requeueAt"] = stamp(t); t.IsZero() {
		delete(state, "requeueAt")
	}
	if s["requeueState"] = state; len(state) == 0 {
		delete(s, "requeueState")
	}
}

func (e *Edit) apply(ctx context.Context, manager, version string, s status) error {
	metadata := map[string]any{"name": e.Name, "namespace": e.Namespace}
	if version != "" {
		metadata["resourceVersion"] = version
	}
	return e.take(e.hand.ApplyStatus(ctx, kube.Workloads, e.Namespace, e.Name, manager, map[string]any{
		"apiVersion": e.raw.GetAPIVersion(), "kind": "Workload", "metadata": metadata, "status": s,
	}))
}

// SetDelay keeps the Workload out of the queue, or with the zero delay has Kueue look at it at once.
func (e *Edit) SetDelay(ctx context.Context, d Delay, strict bool) error {
	s := e.status()
	s.requeueAt(d.Until)
	s.put("admissionChecks", "name", ownCheck, nil)
	switch {
	case e.Is(object.Evicted) && e.Is(object.QuotaReserved): // Kueue sets the condition once the job has stopped.
	case d == Delay{}:
		s.condition(object.Requeued, "True", "BackoffFinished", object.ReleasedMessage)
	default:
		s.condition(object.Requeued, "False", checkReason, d.Message)
		if strict {
			s.put("admissionChecks", "name", ownCheck, map[string]any{"state": "Retry", "message": d.Message})
		}
	}
	return e.apply(ctx, kueueManager, e.ResourceVersion, s)
}

// Align gives the Workload the delay that is due.
func (e *Edit) Align(ctx context.Context, fence time.Time, strict bool) error {
	if due, differs := Due(e.Workload, time.Now(), fence); differs {
		return e.SetDelay(ctx, due, strict)
	}
	return nil
}

// Evict has Kueue stop the job, and queue it again at a time. It does what Kueue's own eviction would.
func (e *Edit) Evict(ctx context.Context, until time.Time) error {
	s := e.status()
	s.condition(object.Evicted, "True", checkReason, object.PausedMessage)
	s.requeueAt(until)
	for _, check := range e.Status.AdmissionChecks {
		s.put("admissionChecks", "name", check.Name, map[string]any{"state": "Pending", "message": "Reset to Pending after eviction"})
	}
	for _, field := range []string{"clusterName", "nominatedClusterNames", "unhealthyNodes"} {
		delete(s, field)
	}
	const cause = "Dayahead"
	counts, _, _ := unstructured.NestedSlice(s, "schedulingStats", "evictions")
	i := slices.IndexFunc(counts, func(item any) bool { return item.(map[string]any)["underlyingCause"] == cause })
	if i < 0 {
		i, counts = len(counts), append(counts, map[string]any{"reason": checkReason, "underlyingCause": cause})
	}
	before, _ := counts[i].(map[string]any)["count"].(int64)
	counts[i].(map[string]any)["count"] = before + 1
	s["schedulingStats"] = map[string]any{"evictions": counts}
	return e.apply(ctx, kueueManager, e.ResourceVersion, s)
}
