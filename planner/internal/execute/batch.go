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
// A refusal only skips the rest of its action. An error means that this call of Run may write nothing more.
func (r *moveExecution) writeBatch(ctx context.Context) error {
	batch := r.batch
	r.batch = nil
	var intended []*store.Write
	for _, action := range batch {
		intended = append(intended, action.writes...)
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
	for _, action := range batch {
		err := cmp.Or(fatal, r.healthOf(action.Job.Cluster).unresponsive)
		// An undo is made even if the dead-man switch could not be armed.
		if !action.Undo {
			err = cmp.Or(err, armErrs[action.Job.Cluster])
		}
		for _, write := range action.writes {
			if err == nil {
				fatal = cmp.Or(r.saveAndCheckLead(ctx), times.CheckClock(r.step.CalledAt))
				err = fatal
			}
			if err != nil {
				r.live.setOutcome(write, journal.Skipped, err.Error())
			} else {
				err = r.apply(ctx, write)
			}
		}
		r.finish(action, err)
	}
	return fatal
}

// saveAndCheckLead comes before each write. It stores the outcome of the previous write, and fails if this process no longer leads.
// So a deposed leader makes at most one more write: the first one that the next leader finds pending.
func (r *moveExecution) saveAndCheckLead(ctx context.Context) error {
	if len(r.live.unsaved) == 0 || !r.store.IsPersistent() {
		return r.store.Leads(ctx)
	}
	return r.live.save(ctx, r.store)
}

// ErrHalted ends the writing of a step if a person has halted steering since the step began.
var ErrHalted = errors.New("steering was halted")

// checkNotHalted returns ErrHalted if steering is halted. The writes of an undo are exempt, since an undo begins with a halt.
func (r *moveExecution) checkNotHalted(ctx context.Context) error {
	if r.approver != string(settings.Autonomous) || !r.store.IsPersistent() {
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
func (r *moveExecution) armForBatch(ctx context.Context, intended []*store.Write) (armErrs map[string]error) {
	for i := range r.clusters {
		c := &r.clusters[i]
		if c.Guard == nil {
			continue
		}
		// A write puts nothing in force if it cannot be taken back (Once), or if it restores the original value.
		lastingWrites := slices.DeleteFunc(slices.Clone(intended), func(x *store.Write) bool {
			return x.Job.Cluster != c.Name || x.Once || x.New == x.Original
		})
		if len(lastingWrites) == 0 {
			continue
		}
		if err := r.arm(ctx, c, r.now, lastingWrites); err != nil {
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
func (r *moveExecution) apply(ctx context.Context, write *store.Write) error {
	defer r.tellGuardsInForce()
	writer := r.clusters.Named(write.Job.Cluster).Writer
	r.calls++
	switch err := writer.Apply(ctx, write.Change); {
	case err == nil:
		r.live.setOutcome(write, journal.Done, "")
		return nil
	case isJobRefusal(err):
		r.live.setOutcome(write, journal.Refused, err.Error())
		return err
	// resolve reads the field back and sets the outcome: done if the field has the new value, and refused if it has not.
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

// finish records the result of a whole action: a pause whose signal was sent, a lever that is no longer in force, a failure, and the back-off.
func (r *moveExecution) finish(action preparedAction, err error) {
	lever := observed.LeverOf(action.Job, action.Kind)
	gone := errors.Is(err, model.ErrGone)
	// The row of a pause is live if its signal was sent, or may have been.
	maybeSent := slices.ContainsFunc(action.writes, func(x *store.Write) bool { return x.Live })
	if action.Kind == model.ActionPause && (err == nil || maybeSent) {
		r.step.OnPause(action.Job, r.now, r.nameOf(action.beneficiary), true /* justNow */)
	}
	// An undo may find nothing left to write, since the job is gone or the value has expired. The lever has then lapsed,
	// and is released in the journal. A placement is the exception: a running job keeps it until the job waits again.
	lapsed := gone && action.writes == nil || err == nil && action.Kind != model.ActionPlacement
	if action.Undo && lapsed && r.live.byLever[lever] != nil {
		r.live.release(lever, "" /* all fields */, "it has lapsed")
		r.tellGuardsInForce()
	}
	if err != nil {
		r.failed[observed.KeyOf(action.beneficiary)] = err
	}
	r.backOffs.record(lever, err, r.now, r.config)
}
