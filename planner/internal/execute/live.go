package execute

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/journal"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/store"
)

// liveWrites mirrors the journal's live rows, so that a step need not read them.
type liveWrites struct {
	// seen is what the store said when the mirror was last true. It is nil before load.
	seen *store.Signals
	// held has, for each field of a lever, the write that is in force. Of a pause it has the last signal.
	byLever map[observed.Lever][]*store.Write
	// doubtful are the writes whose outcome is not known, oldest first.
	doubtful []*store.Write
	// watched were cut off and not made, but may still be.
	watched []*store.Write
	// harms are the cases of harm whose levers are still off.
	harms []*store.Write
	// unsaved have changed since the store was told.
	unsaved []*store.Write
	// switches gives, by cluster, when its dead-man switch runs. It is zero for none.
	switches map[string]time.Time
}

// load reads the journal at first, and again when another process has been at it.
func (l *liveWrites) load(ctx context.Context, s *store.Store, now store.Signals, step Step) error {
	if now.Requested = false; l.seen != nil && *l.seen == now {
		return nil
	}
	if err := l.save(ctx, s); err != nil {
		return err
	}
	live, err := s.LiveWrites(ctx)
	if err != nil {
		return err
	}
	switches, err := s.Switches(ctx)
	if err != nil {
		return err
	}
	*l = liveWrites{seen: &now, byLever: map[observed.Lever][]*store.Write{}, switches: switches}
	for _, w := range live {
		if journal.Outcome(w.Outcome) == journal.Harm {
			l.harms = append(l.harms, w)
			continue
		}
		if w.Kind == model.ActionPause {
			step.OnPause(w.Job, w.At, w.Benefits, false)
		}
		switch at := observed.LeverOf(w.Job, w.Kind); journal.Outcome(w.Outcome) {
		case journal.Pending:
			l.doubtful = append(l.doubtful, w)
		case journal.Skipped:
			l.watched = append(l.watched, w)
		default:
			l.byLever[at] = append(l.byLever[at], w)
		}
	}
	return nil
}

// save stores the outcomes so far, and with them writes that are about to be made.
func (l *liveWrites) save(ctx context.Context, s *store.Store, intended ...*store.Write) error {
	all := append(slices.Clip(l.unsaved), intended...)
	if len(all) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := s.PutWrites(ctx, all); err != nil {
		return err
	}
	for _, w := range all {
		l.seen.LastWrite = max(l.seen.LastWrite, w.ID)
	}
	l.unsaved = nil
	return nil
}

// original returns the value that a change's field had before Dayahead first set it.
func (l *liveWrites) original(at observed.Lever, c model.Change) string {
	for _, w := range slices.Concat(l.byLever[at], l.watched) {
		if observed.LeverOf(w.Job, w.Kind) == at && w.Field == c.Field && w.New == c.Old && !c.Once {
			return w.Original
		}
	}
	return c.Old
}

// settle gives a write its outcome. One that was made takes the place of the last to its field.
func (l *liveWrites) settle(w *store.Write, outcome journal.Outcome, detail string) {
	w.Outcome, w.Detail, w.Live = string(outcome), detail, false
	l.unsaved = append(l.unsaved, w)
	if outcome != journal.Done && outcome != journal.Unsure {
		return
	}
	at := observed.LeverOf(w.Job, w.Kind)
	l.release(at, w.Field, "")
	if w.Live = w.Kind == model.ActionPause || !w.Once && w.New != w.Original; w.Live {
		l.byLever[at] = append(l.byLever[at], w)
	}
}

// release notes that a field of a lever is no longer in force, or with no field named, that none is.
func (l *liveWrites) release(at observed.Lever, field, why string) {
	kept := slices.DeleteFunc(slices.Clone(l.byLever[at]), func(w *store.Write) bool {
		if field != "" && w.Field != field {
			return false
		}
		w.Live, w.Detail = false, cmp.Or(w.Detail, why)
		l.unsaved = append(l.unsaved, w)
		return true
	})
	if l.byLever[at] = kept; len(kept) == 0 {
		delete(l.byLever, at)
	}
}

// levers lists those that are held, oldest first.
func (l *liveWrites) levers() []observed.Lever {
	return slices.SortedFunc(maps.Keys(l.byLever), func(a, b observed.Lever) int { return cmp.Compare(l.byLever[a][0].ID, l.byLever[b][0].ID) })
}

// inForce returns the writes that are, of the clusters that pick accepts.
func (l *liveWrites) inForce(pick func(cluster string) bool) []*store.Write {
	var writes []*store.Write
	for _, at := range l.levers() {
		if at.Kind != model.ActionPause && pick(at.Job.Cluster) {
			writes = append(writes, l.byLever[at]...)
		}
	}
	return writes
}

func anyCluster(string) bool { return true }

func named(name string) func(string) bool {
	return func(cluster string) bool { return cluster == name }
}

// net returns what a write and those before it to its field come to.
func net(w *store.Write) model.Change {
	c := w.Change
	c.Old = w.Original
	return c
}

func nets(writes []*store.Write) []model.Change {
	changes := make([]model.Change, len(writes))
	for i, w := range writes {
		changes[i] = net(w)
	}
	return changes
}
