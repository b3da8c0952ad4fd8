package kueue

import (
	"context"
	"fmt"
	"time"

	"dayahead/adapters/kueue/internal/kube"
	"dayahead/model"
)

// proof says why the hold and the pause were not shown to work.
type proof struct{ hold, pause error }

// Prove tries the timed hold and the timed pause on a test Workload, which takes about ten seconds.
// Both rest on Kueue's internals. A passing fault of the API server is no failed proof, after which
// holds and reservations would be taken back: it tries again a few times.
func (w *Writer) Prove(ctx context.Context) error {
	const tries = 4
	p := w.probe(ctx)
	for try := 1; try < tries && kube.Passing(p.pause) && ctx.Err() == nil; try++ {
		time.Sleep(time.Second)
		p = w.probe(ctx)
	}
	w.proof.Store(&p)
	return p.pause
}

func (w *Writer) probe(ctx context.Context) (p proof) {
	err := kube.Survive(func() error {
		f, err := w.fleet(ctx)
		if err == nil {
			p.hold, p.pause = w.hand.Probe(ctx, f)
		}
		return err
	})()
	if err != nil {
		return proof{err, err}
	}
	return p
}

// Unproven reports whether a kind of action rests on something that [Writer.Prove] has not shown to work.
func (w *Writer) Unproven(kind model.ActionKind) bool {
	switch p := w.proof.Load(); kind {
	case model.ActionStartTime, model.ActionReservation:
		return p == nil || p.hold != nil
	case model.ActionPause:
		return p == nil || p.pause != nil
	default:
		return false
	}
}

func (w *Writer) holdsWork() bool { return !w.Unproven(model.ActionStartTime) }

func (w *Writer) warnings() []string {
	switch p := w.proof.Load(); {
	case p == nil || p.pause == nil:
		return nil
	case p.hold != nil:
		return []string{fmt.Sprintf("start times, reservations and pauses are only advised, and nothing is rented, since the timed hold failed on a test Workload: %v", p.hold)}
	default:
		return []string{fmt.Sprintf("pauses are only advised, since the timed pause failed on a test Workload: %v", p.pause)}
	}
}
