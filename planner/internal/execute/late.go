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

// A write that was cut off and is found not to have been made may still be on its way: a deposed leader
// may thaw, and a controller that hung may work off its queue. Each write is begun only once all before it
// have their outcome, so that is at most one a cluster. It stays live in the journal while it is watched.

// watchedFor is how long, unless its job ends before.
const watchedFor = 24 * time.Hour

func (l *liveWrites) watch(w *store.Write) {
	if journal.Outcome(w.Outcome) == journal.Skipped && !w.Once {
		w.Live, l.watched = true, append(l.watched, w)
	}
}

// noticeLateWrites keeps a write that has landed after all from passing for a person's doing.
func (e *Executor) noticeLateWrites(ctx context.Context, c *adapter.Cluster, now time.Time) error {
	l := &e.live
	for _, w := range slices.Clone(l.watched) {
		if w.Job.Cluster != c.Name {
			continue
		}
		value, err := "", model.ErrGone
		if now.Sub(w.At) < watchedFor {
			e.remind()
			value, err = c.Writer.Current(ctx, model.Change{Object: w.Object, Field: w.Field, Old: l.expected(w), New: w.New})
		}
		switch {
		case errors.Is(err, model.ErrGone):
			w.Live, l.unsaved = false, append(l.unsaved, w)
		case err != nil:
			return err
		case value != w.New || value == l.expected(w):
			continue
		default:
			l.settle(w, journal.Done, "it was cut off, and made later")
			if w.Live {
				l.switches[c.Name] = time.Time{} // It is armed anew, to cover this too.
			}
		}
		l.watched = slices.DeleteFunc(l.watched, func(other *store.Write) bool { return other == w })
	}
	return nil
}

// expected returns the value that a write's field has, unless someone else has set it.
func (l *liveWrites) expected(w *store.Write) string {
	for _, held := range l.byLever[observed.LeverOf(w.Job, w.Kind)] {
		if held.Field == w.Field {
			return held.New
		}
	}
	return w.Original
}
