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

// writeBatch journals the prepared actions as pending, arms the dead-man switches, and makes the writes in order.
// A refusal only skips the rest of its action. An error means that this run may write nothing more.
func (r *moveRun) writeBatch(ctx context.Context) error {
	batch := r.batch
	r.batch = nil
	var intended []*store.Write
	for _, b := range batch {
		intended = append(intended, b.writes...)
	}
	if len(intended) > 0 {
		if err := r.checkNotHalted(ctx); err != nil {
			return err
		}
		if err := r.live.save(ctx, r.store, intended...); err != nil {
			return err
		}
	}
	// A cluster that does not answer, or a panic, leaves writes without an outcome. The next step reconciles those.
	defer func() {
		stillPending := slices.DeleteFunc(intended, func(x *store.Write) bool { return journal.Outcome(x.Outcome) != journal.Pending })
		r.live.pending = append(r.live.pending, stillPending...)
	}()
	armErrs := r.armForBatch(ctx, intended)
	var fatal error
	for _, b := range batch {
		err := cmp.Or(fatal, r.healthOf(b.Job.Cluster).unresponsive)
		if !b.Undo {
			err = cmp.Or(err, armErrs[b.Job.Cluster])
		}
		for _, write := range b.writes {
			if err == nil {
				fatal = cmp.Or(r.saveAndCheckLead(ctx), times.CheckClock(r.step.Given))
				err = fatal
			}
			if err != nil {
				r.live.setOutcome(write, journal.Skipped, err.Error())
			} else {
				err = r.apply(ctx, write)
			}
		}
		r.finish(b, err)
	}
	return fatal
}

// saveAndCheckLead comes before each write. It stores the outcome of the previous write, and fails if this process no longer leads.
// So a deposed leader makes at most one more write: the first one that its successor finds pending.
func (r *moveRun) saveAndCheckLead(ctx context.Context) error {
	if len(r.live.unsaved) == 0 || !r.store.IsPersistent() {
		return r.store.Leads(ctx)
	}
	return r.live.save(ctx, r.store)
}

// ErrHalted ends the writing of a step if a person has halted steering since the step began.
var ErrHalted = errors.New("steering was halted")

// checkNotHalted returns ErrHalted if steering is halted. The writes of an undo are exempt, since an undo begins with a halt.
func (r *moveRun) checkNotHalted(ctx context.Context) error {
	if r.by != string(settings.Autonomous) || !r.store.IsPersistent() {
		return nil
	}
	signals, err := r.store.Signals(ctx)
	if err == nil && signals.HaltedBy != "" {
		return ErrHalted
	}
	return err
}

// armForBatch arms the dead-man switch of each cluster on which the intended writes put something in force.
// It returns the failures, by cluster.
func (r *moveRun) armForBatch(ctx context.Context, intended []*store.Write) (armErrs map[string]error) {
	for i := range r.clusters {
		c := &r.clusters[i]
		if c.Guard == nil {
			continue
		}
		more := slices.DeleteFunc(slices.Clone(intended), func(x *store.Write) bool {
			return x.Job.Cluster != c.Name || x.Once || x.New == x.Original
		})
		if len(more) == 0 {
			continue
		}
		if err := r.arm(ctx, c, r.now, more); err != nil {
			if armErrs == nil {
				armErrs = map[string]error{}
			}
			armErrs[c.Name] = err
			r.armErr = err
		}
	}
	return armErrs
}

// apply makes one write and sets its outcome. After an error that leaves open whether the write was made, such as a
// time-out, apply reads the field back. If that fails too, the write stays pending and the cluster counts as unresponsive.
func (r *moveRun) apply(ctx context.Context, write *store.Write) error {
	defer r.shareInForce()
	writer := r.clusters.Named(write.Job.Cluster).Writer
	r.calls++
	switch err := writer.Apply(ctx, write.Change); {
	case err == nil:
		r.live.setOutcome(write, journal.Done, "")
		return nil
	case isJobRefusal(err):
		r.live.setOutcome(write, journal.Refused, err.Error())
		return err
	case r.resolve(ctx, writer, write, journal.Refused, err.Error()) != nil:
		r.markUnresponsive(write.Job.Cluster, err)
		return err
	case journal.Outcome(write.Outcome) == journal.Done:
		return nil
	default:
		return err
	}
}

// isJobRefusal reports whether an error is a clear answer from the cluster: the job is gone, or someone has changed the field.
func isJobRefusal(err error) bool {
	return errors.Is(err, model.ErrGone) || errors.Is(err, model.ErrChanged)
}

// finish records the result of a whole action: a pause that was signalled, a lever that is no longer in force, a failure, and the back-off.
func (r *moveRun) finish(b preparedAction, err error) {
	at := observed.LeverOf(b.Job, b.Kind)
	gone := errors.Is(err, model.ErrGone)
	maybeSent := slices.ContainsFunc(b.writes, func(x *store.Write) bool { return x.Live })
	if b.Kind == model.ActionPause && (err == nil || maybeSent) {
		r.step.OnPause(b.Job, r.now, r.nameOf(b.beneficiary), true)
	}
	// An undo may find nothing left to write, and then the lever has lapsed. A placement is the exception:
	// a running job keeps its placement until it waits again.
	lapsed := gone && b.writes == nil || err == nil && b.Kind != model.ActionPlacement
	if b.Undo && lapsed && r.live.byLever[at] != nil {
		r.live.release(at, "", "it has lapsed")
		r.shareInForce()
	}
	if err != nil {
		r.failed[observed.KeyOf(b.beneficiary)] = err
	}
	r.backOffs.record(at, err, r.now, r.config)
}
