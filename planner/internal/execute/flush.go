package execute

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/journal"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/store"
	"dayahead/planner/internal/times"
)

// flush makes the batch. An error says that nothing more may be written.
func (w *writing) flush(ctx context.Context) error {
	batch := w.batch
	w.batch = nil
	var intended []*store.Write
	for _, b := range batch {
		intended = append(intended, b.writes...)
	}
	if len(intended) > 0 {
		if err := w.mayWrite(ctx); err != nil {
			return err
		}
		if err := w.live.save(ctx, w.store, intended...); err != nil {
			return err
		}
	}
	// What is left without an outcome, by a cluster that does not answer or by a panic, is for the next step to find out.
	defer func() {
		unsettled := slices.DeleteFunc(intended, func(x *store.Write) bool { return journal.Outcome(x.Outcome) != journal.Pending })
		w.live.doubtful = append(w.live.doubtful, unsettled...)
	}()
	unguarded := w.cover(ctx, intended)
	var fatal error
	for _, b := range batch {
		err := cmp.Or(fatal, w.healthOf(b.Job.Cluster).silent)
		if !b.Undo {
			err = cmp.Or(err, unguarded[b.Job.Cluster])
		}
		for _, write := range b.writes {
			if err == nil {
				fatal = cmp.Or(w.stillLeads(ctx), times.CheckClock(w.step.Given))
				err = fatal
			}
			if err != nil {
				w.live.settle(write, journal.Skipped, err.Error())
			} else {
				err = w.apply(ctx, write)
			}
		}
		w.finish(b, err)
	}
	return fatal
}

// stillLeads comes before each write, and stores the outcome of the one before. So a leader that is
// deposed makes at most one more, and that is the first which its successor finds pending.
func (w *writing) stillLeads(ctx context.Context) error {
	if len(w.live.unsaved) == 0 || !w.store.Lasts() {
		return w.store.Leads(ctx)
	}
	return w.live.save(ctx, w.store)
}

// ErrHalted ends the writing of a step that an undo has overtaken.
var ErrHalted = errors.New("steering was halted")

func (w *writing) mayWrite(ctx context.Context) error {
	if w.by != string(settings.Autonomous) || !w.store.Lasts() {
		return nil
	}
	signals, err := w.store.Signals(ctx)
	if err == nil && signals.HaltedBy != "" {
		return ErrHalted
	}
	return err
}

// cover arms the switch of each cluster on which something more will be in force, and returns the failures.
func (w *writing) cover(ctx context.Context, intended []*store.Write) (unguarded map[string]error) {
	for i := range w.clusters {
		c := &w.clusters[i]
		if c.Guard == nil {
			continue
		}
		more := slices.DeleteFunc(slices.Clone(intended), func(x *store.Write) bool { return x.Job.Cluster != c.Name || x.Once || x.New == x.Original })
		if len(more) == 0 {
			continue
		}
		if err := w.arm(ctx, c, w.now, more); err != nil {
			if unguarded == nil {
				unguarded = map[string]error{}
			}
			unguarded[c.Name], w.trouble = err, err
		}
	}
	return unguarded
}

// apply makes one write. After an error that does not say whether it was made, the cluster is asked.
func (w *writing) apply(ctx context.Context, write *store.Write) error {
	defer w.remind()
	writer := w.clusters.Named(write.Job.Cluster).Writer
	w.calls++
	switch err := writer.Apply(ctx, write.Change); {
	case err == nil:
		w.live.settle(write, journal.Done, "")
		return nil
	case answered(err):
		w.live.settle(write, journal.Refused, err.Error())
		return err
	case w.resolve(ctx, writer, write, journal.Refused, err.Error()) != nil:
		w.silence(write.Job.Cluster, err)
		return err
	case journal.Outcome(write.Outcome) == journal.Done:
		return nil
	default:
		return err
	}
}

// answered reports whether an error is the cluster's word on a job.
func answered(err error) bool {
	return errors.Is(err, model.ErrGone) || errors.Is(err, model.ErrChanged)
}

// finish notes what came of an action.
func (w *writing) finish(b prepared, err error) {
	at, gone := observed.LeverOf(b.Job, b.Kind), errors.Is(err, model.ErrGone)
	maybeSent := slices.ContainsFunc(b.writes, func(x *store.Write) bool { return x.Live })
	if b.Kind == model.ActionPause && (err == nil || maybeSent) {
		w.step.OnPause(b.Job, w.now, w.nameOf(b.gains), true)
	}
	// A running job keeps its placement until it waits again.
	if b.Undo && (gone && b.writes == nil || err == nil && b.Kind != model.ActionPlacement) && w.live.byLever[at] != nil {
		w.live.release(at, "", "it has lapsed")
		w.remind()
	}
	if err != nil {
		w.failed[observed.KeyOf(b.gains)] = err
	}
	w.backOffs.note(at, err, w.now, w.config)
}
