package lever

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Swept is one thing of Dayahead's that was found in a cluster.
type Swept struct {
	Object string `json:"object"`
	What   string `json:"what"`
	// Stays says why it was not taken back, if it was not.
	Stays string `json:"stays,omitzero"`
}

// Marked reports whether a Workload has something of Dayahead's.
func Marked(w *object.Workload) bool {
	return !w.Copied() && (w.Role() != "" || w.Annotations[object.RecordKey] != "" || delayed(w))
}

func delayed(w *object.Workload) bool {
	return w.Delay() != "" && w.Active() && !w.Is(object.Finished) && Delayable(w, time.Now())
}

// Clear takes all back from a job's Workload, and says why if something stays. Kueue refuses a change to the
// pod sets of one that has quota, so its pin stays, as withdrawn, for as long as the job might be queued again.
// The wait after a pause ends by itself, since new pods must not start beside the old ones.
func (h Hand) Clear(ctx context.Context, ref Ref) (stays string, err error) {
	// The job is back in its place before it is free to start. The records of the hold and the pause go last, since the delay depends on them.
	err = h.Edit(ctx, ref, func(e *Edit) error {
		stays = ""
		next := object.Record{Hold: e.Record.Hold, Pause: e.Record.Pause}
		if e.Record.Pin != nil && e.Is(object.QuotaReserved) && !e.Is(object.Finished) {
			pin := *e.Record.Pin
			next.Pin, pin.Withdrawn = &pin, true
			stays = "its pin cannot be changed while it has quota; the next sweep after its end or eviction takes that back"
		}
		if err := e.Save(ctx, next); err != nil {
			return err
		}
		now := time.Now()
		paused := func() bool {
			return delayed(e.Workload) && e.Delay() == object.PausedMessage && e.RequeueAt().After(now)
		}
		if delayed(e.Workload) && !paused() {
			if err := e.SetDelay(ctx, stopping(e.Workload, now), false); err != nil {
				return err
			}
		}
		if paused() {
			stays = cmp.Or(stays, "its old pods may still be stopping; Kueue queues it again at "+stamp(e.RequeueAt()))
		}
		next.Hold, next.Pause = nil, nil
		return e.Save(ctx, next)
	})
	if errors.Is(err, model.ErrGone) {
		return "", nil
	}
	return stays, err
}

// Sweep takes back all that Dayahead has set, going by the records in the cluster. It goes on after a failure.
func (h Hand) Sweep(ctx context.Context, workers map[string]*kube.Client) (swept []Swept, err error) {
	note := func(name, what string, failure error) {
		if swept = append(swept, Swept{Object: name, What: what}); failure != nil {
			swept[len(swept)-1].Stays, err = failure.Error(), errors.Join(err, failure)
		}
	}
	// Rent goes first, since it costs money and others would take it once they are released.
	cohorts, _, errCohorts := kube.List(ctx, h.Client, kube.Query{Resource: kube.Cohorts}, object.Decode[object.Cohort])
	if !errors.Is(errCohorts, kube.ErrNotServed) {
		err = errCohorts
	}
	for _, c := range cohorts {
		if c.Annotations[object.RecordKey] != "" {
			note("Cohort "+c.Name, "quota", h.Rent(ctx, c.Name, nil, nil))
		}
	}
	workloads, _, errWorkloads := kube.List(ctx, h.Client, kube.Query{Resource: kube.Workloads}, object.Decode[object.Workload])
	workloads = slices.DeleteFunc(workloads, func(w *object.Workload) bool { return !Marked(w) })
	for _, w := range workloads {
		name := "Workload " + w.Namespace + "/" + w.Name
		if w.Role() != "" {
			note(name, w.Role(), h.Remove(ctx, w))
			continue
		}
		// The warning goes before the record that leads to it.
		if pause := w.Record.Pause; pause != nil {
			const warning = "warning to its pods"
			if site := cmp.Or(workers[pause.Worker], h.Client); site == h.Client && pause.Worker != "" {
				swept = append(swept, Swept{name, warning, "its worker " + pause.Worker + " is not under kueue.workers; the pods are not stopped"})
			} else {
				pods, failure := Pods(ctx, site, w, pause.Worker != "")
				note(name, warning, errors.Join(failure, Warn(ctx, site, pods, time.Time{})))
			}
		}
		stays, failure := h.Clear(ctx, RefOf(w))
		if note(name, describe(w), failure); failure == nil {
			swept[len(swept)-1].Stays = stays
		}
	}
	return swept, errors.Join(err, errWorkloads)
}

func describe(w *object.Workload) string {
	var parts []string
	for what, set := range map[string]bool{
		"priority": w.Record.Priority != nil, "pin": w.Record.Pin != nil, "hold": w.Record.Hold != nil || w.Delay() != "",
		"reservation": w.Record.Room != nil, "pause": w.Record.Pause != nil,
	} {
		if set {
			parts = append(parts, what)
		}
	}
	slices.Sort(parts)
	return cmp.Or(strings.Join(parts, ", "), "record")
}
