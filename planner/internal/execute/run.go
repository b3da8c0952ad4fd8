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
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/steer"
	"dayahead/planner/internal/store"
)

// moveExecution is the state of one call of Run. Actions that do not depend on each other form a batch, which is
// journalled in one transaction, needs one arming of the dead-man switch, and is then written in order.
type moveExecution struct {
	*Executor
	now time.Time
	// approver is whom the journal names for writes that no advice covers: "autonomous", or the person who asked for an undo.
	// A person's writes are made even though steering is halted.
	approver string
	// batch has the actions that are prepared, and not yet written.
	batch []preparedAction
	// failed gives, by the job that was to gain, the first refusal.
	failed map[observed.Key]error
	// armErr is the last failure to arm a dead-man switch.
	armErr error
}

// preparedAction is an action with the writes that carry it out. beneficiary is the job that the action's move is for.
type preparedAction struct {
	model.Action
	beneficiary model.JobID
	writes      []*store.Write
}

// Run makes the moves, and returns the refusals by the job that each move was for.
// approver is "autonomous", or the person who asked for an undo.
// A refusal ends its move, and the next tick works from the state that results.
// Once the context ends, no further move is begun, but none is cut short unless this process loses the lead.
func (e *Executor) Run(ctx context.Context, moves []steer.Move, now time.Time, approver string) (map[observed.Key]error, error) {
	r := &moveExecution{Executor: e, now: now, approver: approver, failed: map[observed.Key]error{}}
	err := r.run(ctx, moves)
	return r.failed, errors.Join(err, r.armErr, e.live.save(ctx, e.store), ctx.Err())
}

// run prepares the moves' actions and writes them in batches. Each later action of a move waits until the one before is written.
func (r *moveExecution) run(stop context.Context, moves []steer.Move) error {
	ctx, cancel := r.store.WhileLeading(context.WithoutCancel(stop))
	defer cancel()
	for _, move := range moves {
		if stop.Err() != nil {
			break
		}
		if err := r.healthOf(move.For.Cluster).unresponsive; err != nil {
			r.failed[observed.KeyOf(move.For)] = err
			continue
		}
		if r.anyPauseRefused(ctx, move) {
			continue
		}
		for i, a := range move.Actions {
			if i > 0 || r.dependsOnBatch(a) {
				if err := r.writeBatch(ctx); err != nil {
					return err
				}
			}
			// A job may have several moves. The refusal of an earlier one must not stop this one.
			if i == 0 {
				delete(r.failed, observed.KeyOf(move.For))
			}
			if r.failed[observed.KeyOf(move.For)] != nil {
				break
			}
			r.prepare(ctx, a, move.For)
		}
	}
	return r.writeBatch(ctx)
}

// anyPauseRefused checks the second and later pauses of a move before the first is made, and journals the first refusal.
// If a gang needs three jobs paused and the third is refused, pausing the other two would stop them for nothing.
func (r *moveExecution) anyPauseRefused(ctx context.Context, move steer.Move) bool {
	pauses := slices.DeleteFunc(slices.Clone(move.Actions), func(a model.Action) bool { return a.Kind != model.ActionPause })
	for _, a := range pauses[min(1, len(pauses)):] {
		if _, err := r.changesFor(ctx, a); err != nil {
			r.refuse(a, move.For, err)
			return true
		}
	}
	return false
}

// changesFor has the adapter read the job again, and returns the changes that an action takes. It writes nothing.
func (r *moveExecution) changesFor(ctx context.Context, a model.Action) (changes []model.Change, err error) {
	err = r.callWriter(a.Job.Cluster, func(writer adapter.Writer) (err error) {
		changes, err = writer.Prepare(ctx, a)
		return err
	})
	return changes, err
}

// dependsOnBatch reports whether the batch must be written before an action can be prepared. That is so if the batch is full or
// has an action on the same job. It is also so for a second reservation, since reservations compete for nodes, and for
// a second copy, since jobs share copies. A pause is always a batch of its own, so that a crash leaves few pauses in doubt.
func (r *moveExecution) dependsOnBatch(a model.Action) bool {
	return len(r.batch) >= maxBatchSize || slices.ContainsFunc(r.batch, func(b preparedAction) bool {
		affectsOtherJobs := a.Kind == model.ActionCopy || a.Kind == model.ActionReservation && !a.Undo
		sameJob := observed.KeyOf(a.Job) == observed.KeyOf(b.Job)
		return sameJob || affectsOtherJobs && a.Kind == b.Kind || a.Kind == model.ActionPause || b.Kind == model.ActionPause
	})
}

// newEntry returns the pending journal row that all of an action's writes start from.
// An undo that steering asks for, and no person, names the approver of the write that it takes back.
func (r *moveExecution) newEntry(a model.Action, beneficiary model.JobID) store.Write {
	lever := observed.LeverOf(a.Job, a.Kind)
	entry := store.Write{
		At: r.now, Job: a.Job, Kind: a.Kind, Reason: a.Reason, Benefits: r.nameOf(beneficiary),
		ApprovedBy: r.approver, Outcome: string(journal.Pending), Live: true,
	}
	if by, advice, approved := r.step.Approval(lever); approved {
		entry.ApprovedBy, entry.Advice = by, advice
	} else if inForce := r.live.byLever[lever]; a.Undo && inForce != nil && r.approver == string(settings.Autonomous) {
		entry.ApprovedBy, entry.Advice = inForce[0].ApprovedBy, inForce[0].Advice
	}
	return entry
}

// nameOf returns what the snapshot calls a job.
func (r *moveExecution) nameOf(id model.JobID) string { return r.clusters.Prefix(id.Cluster) + id.ID }

// refuse journals an action that could not be prepared.
func (r *moveExecution) refuse(a model.Action, beneficiary model.JobID, cause error) {
	entry := r.newEntry(a, beneficiary)
	r.live.setOutcome(&entry, journal.Refused, cause.Error())
	r.finish(preparedAction{Action: a, beneficiary: beneficiary}, cause)
}

// prepare adds an action with its writes to the batch, or journals its refusal.
func (r *moveExecution) prepare(ctx context.Context, a model.Action, beneficiary model.JobID) {
	lever := observed.LeverOf(a.Job, a.Kind)
	entry := r.newEntry(a, beneficiary)
	next := preparedAction{Action: a, beneficiary: beneficiary}
	changes, err := r.changesFor(ctx, a)
	if err != nil {
		r.refuse(a, beneficiary, err)
		return
	}
	for _, c := range changes {
		write := entry
		write.Change, write.Original = c, r.live.originalValue(lever, c)
		next.writes = append(next.writes, &write)
	}
	r.batch = append(r.batch, next)
}
