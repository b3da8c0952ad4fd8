package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/journal"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/store"
)

// reconcile finds out what became of writes that were cut off, and of those that a dead-man switch may have taken back.
// A cluster for which that fails is not written to in this step.
func (e *Executor) reconcile(ctx context.Context, now time.Time) {
	for i := range e.clusters {
		c := &e.clusters[i]
		if c.Writer == nil {
			continue
		}
		err := e.reconcileWith(ctx, c, now)
		if err != nil {
			err = fmt.Errorf("cluster %s is not steered, since the journal cannot be held against it: %w", c.Name, err)
		}
		e.healthOf(c.Name).unreconciled = err
	}
	e.remind()
}

func (e *Executor) reconcileWith(ctx context.Context, c *adapter.Cluster, now time.Time) error {
	if at := e.live.switches[c.Name]; !at.IsZero() && !now.Before(at) {
		e.healthOf(c.Name).switchMayHaveRun = true
	}
	if err := e.step.Stalled(c.Name); err != nil {
		return err
	}
	err := e.resolveDoubts(ctx, c)
	if err == nil && e.healthOf(c.Name).switchMayHaveRun {
		err = e.noticeSwitch(ctx, c)
		e.healthOf(c.Name).switchMayHaveRun = err != nil
	}
	if err != nil {
		return err
	}
	return e.noticeLateWrites(ctx, c, now)
}

func (e *Executor) resolveDoubts(ctx context.Context, c *adapter.Cluster) error {
	first := true
	for _, w := range slices.Clone(e.live.doubtful) {
		if w.Job.Cluster != c.Name {
			continue
		}
		e.remind()
		if err := e.resolve(ctx, c.Writer, w, journal.Skipped, "it was cut off"); err != nil {
			return err
		}
		if first {
			e.live.watch(w)
		}
		first = false
		e.live.doubtful = slices.DeleteFunc(e.live.doubtful, func(other *store.Write) bool { return other == w })
	}
	return nil
}

// resolve settles a write by the present value of its field. If it was not made, it gets the given outcome.
func (e *Executor) resolve(ctx context.Context, writer adapter.Writer, w *store.Write, otherwise journal.Outcome, cause string) error {
	if w.Kind == model.ActionCopy {
		e.live.settle(w, otherwise, cause) // Asking for a copy again does no harm.
		return nil
	}
	e.calls++
	value, err := writer.Current(ctx, w.Change)
	switch {
	case errors.Is(err, model.ErrGone):
		e.live.settle(w, otherwise, cause+"; "+err.Error())
	case err != nil:
		return err
	case value == w.New:
		e.live.settle(w, journal.Done, "")
	case w.Once:
		// A job shows as running while it writes its checkpoint.
		e.live.settle(w, journal.Unsure, cause)
	case value == w.Original && value != w.Old:
		// Half of a replacement was made. That is no person's doing.
		e.live.settle(w, otherwise, cause)
		e.live.release(observed.LeverOf(w.Job, w.Kind), w.Field, "it was gone after a write that failed")
	default:
		e.live.settle(w, otherwise, cause)
	}
	return nil
}

// noticeSwitch keeps what the switch took back from passing for a person's doing.
func (e *Executor) noticeSwitch(ctx context.Context, c *adapter.Cluster) error {
	e.remind()
	for _, w := range e.live.inForce(named(c.Name)) {
		value, err := c.Writer.Current(ctx, net(w))
		switch {
		case err != nil && !errors.Is(err, model.ErrGone):
			return err
		case err != nil || value == w.Original:
			e.live.release(observed.LeverOf(w.Job, w.Kind), w.Field, "it was gone once the dead-man switch was due")
		}
	}
	return nil
}
