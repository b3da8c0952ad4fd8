package kueue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/lever"
	"dayahead/model"
)

// probeResult says why a hold or a pause did not work on the test Workload. A failed hold sets both errors.
type probeResult struct{ errHold, errPause error }

// isInconclusive reports whether the try failed by the API server's fault. errPause is set after any failure.
func (p probeResult) isInconclusive() bool {
	return kube.IsTransient(p.errPause) || errors.Is(p.errPause, lever.ErrProbeTooSlow)
}

// Prove tries a timed hold and a timed pause on a test Workload, since both rely on Kueue's internals. It takes about
// ten seconds. If the API server is slow or has a transient error it tries again, because a failure would have all holds
// and reservations taken back.
func (w *Writer) Prove(ctx context.Context) error {
	p := w.probe(ctx, 0)
	for try := 1; try < probeTries && p.isInconclusive() && ctx.Err() == nil; try++ {
		time.Sleep(probeRetryWait)
		p = w.probe(ctx, try)
	}
	w.lastProbe.Store(&p)
	return p.errPause
}

// probe makes one try with a test Workload.
func (w *Writer) probe(ctx context.Context, earlierTries int) (p probeResult) {
	err := kube.RecoverPanic(func() error {
		f, err := w.latestFleet(ctx)
		if err == nil {
			p.errHold, p.errPause = w.editor.Probe(ctx, f, earlierTries)
		}
		return err
	})()
	if err != nil {
		return probeResult{err, err}
	}
	return p
}

// Unproven reports whether a kind of action needs a hold or a pause that [Writer.Prove] has not shown to work.
func (w *Writer) Unproven(kind model.ActionKind) bool {
	p := w.lastProbe.Load()
	switch kind {
	case model.ActionStartTime, model.ActionReservation:
		return p == nil || p.errHold != nil
	case model.ActionPause:
		return p == nil || p.errPause != nil
	default:
		return false
	}
}

func (w *Writer) holdsWork() bool { return !w.Unproven(model.ActionStartTime) }

// warnings says which levers are off because the last probe failed, and why.
func (w *Writer) warnings() []string {
	switch p := w.lastProbe.Load(); {
	case p == nil || p.errPause == nil:
		return nil
	case p.errHold != nil:
		return []string{fmt.Sprintf("start times, reservations and pauses are only advised, and nothing is rented, since the timed hold failed on a test Workload: %v", p.errHold)}
	default:
		return []string{fmt.Sprintf("pauses are only advised, since the timed pause failed on a test Workload: %v", p.errPause)}
	}
}
