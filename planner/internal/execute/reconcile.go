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
	e.tellGuardsInForce()
}

// reconcileWith brings the journal into line with one cluster: first the pending writes, then what the
// dead-man switch took back, then the writes that landed late.
func (e *Executor) reconcileWith(ctx context.Context, c *adapter.Cluster, now time.Time) error {
	if due := e.live.switchDue[c.Name]; !due.IsZero() && !now.Before(due) {
		e.healthOf(c.Name).switchMayHaveRun = true
	}
	if err := e.step.Hung(c.Name); err != nil {
		return err
	}
	err := e.resolvePending(ctx, c)
	if err == nil && e.healthOf(c.Name).switchMayHaveRun {
		err = e.releaseRevertedBySwitch(ctx, c)
		e.healthOf(c.Name).switchMayHaveRun = err != nil
	}
	if err != nil {
		return err
	}
	return e.checkLateWrites(ctx, c, now)
}

// resolvePending gives each of a cluster's pending writes its outcome. Writes are made one at a time, so only the first
// can have been under way. It may land late: the cluster may still make it after it was found not to be made.
func (e *Executor) resolvePending(ctx context.Context, c *adapter.Cluster) error {
	first := true
	for _, w := range slices.Clone(e.live.pending) {
		if w.Job.Cluster != c.Name {
			continue
		}
		e.tellGuardsInForce()
		if err := e.resolve(ctx, c.Writer, w, journal.Skipped, "it was cut off"); err != nil {
			return err
		}
		if first {
			e.live.watchForLateWrite(w)
		}
		first = false
		e.live.pending = slices.DeleteFunc(e.live.pending, func(other *store.Write) bool { return other == w })
	}
	return nil
}

// resolve sets a pending write's outcome by the present value of its field. A write that was not made gets the outcome
// ifNotMade, with cause as its detail. If the field cannot be read, resolve fails and the write stays pending.
func (e *Executor) resolve(ctx context.Context, writer adapter.Writer, w *store.Write, ifNotMade journal.Outcome, cause string) error {
	if w.Kind == model.ActionCopy {
		e.live.setOutcome(w, ifNotMade, cause) // Asking for a copy again does no harm.
		return nil
	}
	e.calls++
	value, err := writer.Current(ctx, w.Change)
	switch {
	case errors.Is(err, model.ErrGone):
		e.live.setOutcome(w, ifNotMade, cause+"; "+err.Error())
	case err != nil:
		return err
	case value == w.New:
		e.live.setOutcome(w, journal.Done, "")
	case w.Once:
		// This is the signal to pause, which cannot be read back: a job still shows as running while it writes its checkpoint.
		e.live.setOutcome(w, journal.Unsure, cause)
	case value == w.Original && value != w.Old:
		// The write removed Dayahead's earlier value, but did not set the new one. This must not look like a person's change.
		e.live.setOutcome(w, ifNotMade, cause)
		e.live.release(observed.LeverOf(w.Job, w.Kind), w.Field, "it was gone after a write that failed")
	default:
		e.live.setOutcome(w, ifNotMade, cause)
	}
	return nil
}

// releaseRevertedBySwitch releases the writes whose fields have their original values again after the dead-man switch was due.
// Otherwise those values would look like a person's changes, which Dayahead does not overwrite.
func (e *Executor) releaseRevertedBySwitch(ctx context.Context, c *adapter.Cluster) error {
	e.tellGuardsInForce()
	for _, w := range e.live.inForce(onlyCluster(c.Name)) {
		value, err := c.Writer.Current(ctx, netChange(w))
		switch {
		case err != nil && !errors.Is(err, model.ErrGone):
			return err
		case err != nil || value == w.Original:
			e.live.release(observed.LeverOf(w.Job, w.Kind), w.Field, "it was gone once the dead-man switch was due")
		}
	}
	return nil
}
