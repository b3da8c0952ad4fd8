package execute

import (
	"context"
	"errors"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/journal"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/store"
)

// A write that was cut off, and is found not to have been made, may still be on its way: a deposed leader that
// was frozen may run on, and a controller that hung may work off its queue. A write is begun only once all earlier
// ones have their outcome, so only the first pending write of each cluster can land late, that is, be made after all.
// That write stays live (still needed) in the journal for lateWriteWindow, and each step reads its field.

// watchForLateWrite adds a write to mayLandLate if it was not made, and would stay in force if it were.
func (l *liveWrites) watchForLateWrite(w *store.Write) {
	if journal.Outcome(w.Outcome) == journal.Skipped && !w.Once {
		w.Live = true
		l.mayLandLate = append(l.mayLandLate, w)
	}
}

// checkLateWrites marks a cluster's writes as done that have landed after all. Otherwise their values would look like a person's,
// and never be taken back. A write whose job is gone, or whose lateWriteWindow is over, is no longer checked.
func (e *Executor) checkLateWrites(ctx context.Context, c *adapter.Cluster, now time.Time) error {
	l := &e.live
	for _, w := range slices.Clone(l.mayLandLate) {
		if w.Job.Cluster != c.Name {
			continue
		}
		// Once the window is over, the write is treated as if its job were gone.
		value, err := "", model.ErrGone
		if now.Sub(w.At) < lateWriteWindow {
			e.tellGuardsInForce()
			value, err = c.Writer.Current(ctx, model.Change{Object: w.Object, Field: w.Field, Old: l.expectedValue(w), New: w.New})
		}
		switch {
		case errors.Is(err, model.ErrGone):
			w.Live = false
			l.unsaved = append(l.unsaved, w)
		case err != nil:
			return err
		case value != w.New || value == l.expectedValue(w):
			continue // It has not landed, or a landing cannot be told from the value that the field has anyway.
		default:
			l.setOutcome(w, journal.Done, "it was cut off, and made later")
			if w.Live {
				l.switchDue[c.Name] = time.Time{} // PostponeSwitches then arms the switch anew, with this write too.
			}
		}
		l.mayLandLate = slices.DeleteFunc(l.mayLandLate, func(other *store.Write) bool { return other == w })
	}
	return nil
}

// expectedValue returns the value that a write's field should have while the write has not landed.
func (l *liveWrites) expectedValue(w *store.Write) string {
	for _, held := range l.byLever[observed.LeverOf(w.Job, w.Kind)] {
		if held.Field == w.Field {
			return held.New
		}
	}
	return w.Original
}
