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

// longestBatch bounds how stale a prepared change gets, and how many a crash leaves in doubt.
const longestBatch = 32

// writing is one call of Run. Actions that do not depend on each other are prepared, journalled
// and covered by the dead-man switch as a batch, and then made in their order.
type writing struct {
	*Executor
	now time.Time
	// by is who answers for what no advice covers. Anyone but Autonomous writes although steering is halted.
	by    string
	batch []prepared
	// failed gives, by the job that was to gain, the first refusal.
	failed map[observed.Key]error
	// trouble is what went wrong beside refusals.
	trouble error
}

type prepared struct {
	model.Action
	gains  model.JobID
	writes []*store.Write
}

// Run makes the moves, and returns the refusals. A refusal ends its move: the next tick works from
// what is so. Once the context ends, no further move is begun, but none is cut short unless the lead is lost.
func (e *Executor) Run(ctx context.Context, moves []steer.Move, now time.Time, by string) (map[observed.Key]error, error) {
	w := &writing{Executor: e, now: now, by: by, failed: map[observed.Key]error{}}
	err := w.run(ctx, moves)
	return w.failed, errors.Join(err, w.trouble, e.live.save(ctx, e.store), ctx.Err())
}

func (w *writing) run(stop context.Context, moves []steer.Move) error {
	ctx, cancel := w.store.WhileLeading(context.WithoutCancel(stop))
	defer cancel()
	for _, move := range moves {
		if stop.Err() != nil {
			break
		}
		if err := w.healthOf(move.For.Cluster).silent; err != nil {
			w.failed[observed.KeyOf(move.For)] = err
			continue
		}
		if w.refusesAPause(ctx, move) {
			continue
		}
		for i, a := range move.Actions {
			if i > 0 || w.dependsOnBatch(a) {
				if err := w.flush(ctx); err != nil {
					return err
				}
			}
			if i == 0 {
				delete(w.failed, observed.KeyOf(move.For))
			}
			if w.failed[observed.KeyOf(move.For)] != nil {
				break
			}
			w.prepare(ctx, a, move.For)
		}
	}
	return w.flush(ctx)
}

// refusesAPause asks after each of a move's several pauses before any is made, since some of them
// without the rest would stop jobs for nothing. It journals the first refusal.
func (w *writing) refusesAPause(ctx context.Context, move steer.Move) bool {
	pauses := slices.DeleteFunc(slices.Clone(move.Actions), func(a model.Action) bool { return a.Kind != model.ActionPause })
	for _, a := range pauses[min(1, len(pauses)):] {
		if _, err := w.changesFor(ctx, a); err != nil {
			w.refuse(a, move.For, err)
			return true
		}
	}
	return false
}

func (w *writing) changesFor(ctx context.Context, a model.Action) (changes []model.Change, err error) {
	err = w.ask(a.Job.Cluster, func(writer adapter.Writer) (err error) {
		changes, err = writer.Prepare(ctx, a)
		return err
	})
	return changes, err
}

// dependsOnBatch reports whether an action can be prepared only once the batch is made. Reservations
// compete for nodes, jobs share copies, and a signal is journalled alone so that few are left in doubt.
func (w *writing) dependsOnBatch(a model.Action) bool {
	return len(w.batch) >= longestBatch || slices.ContainsFunc(w.batch, func(b prepared) bool {
		shared := a.Kind == model.ActionCopy || a.Kind == model.ActionReservation && !a.Undo
		return observed.KeyOf(a.Job) == observed.KeyOf(b.Job) || shared && a.Kind == b.Kind || a.Kind == model.ActionPause || b.Kind == model.ActionPause
	})
}

// entry returns what the journal says of each of an action's writes.
func (w *writing) entry(a model.Action, gains model.JobID) store.Write {
	at := observed.LeverOf(a.Job, a.Kind)
	entry := store.Write{
		At: w.now, Job: a.Job, Kind: a.Kind, Reason: a.Reason, Benefits: w.nameOf(gains),
		ApprovedBy: w.by, Outcome: string(journal.Pending), Live: true,
	}
	if by, advice, approved := w.step.Approval(at); approved {
		entry.ApprovedBy, entry.Advice = by, advice
	} else if held := w.live.byLever[at]; a.Undo && held != nil && w.by == string(settings.Autonomous) {
		entry.ApprovedBy, entry.Advice = held[0].ApprovedBy, held[0].Advice
	}
	return entry
}

// nameOf returns what the snapshot calls a job.
func (w *writing) nameOf(id model.JobID) string { return w.clusters.Prefix(id.Cluster) + id.ID }

func (w *writing) refuse(a model.Action, gains model.JobID, cause error) {
	entry := w.entry(a, gains)
	w.live.settle(&entry, journal.Refused, cause.Error())
	w.finish(prepared{Action: a, gains: gains}, cause)
}

func (w *writing) prepare(ctx context.Context, a model.Action, gains model.JobID) {
	at, entry, next := observed.LeverOf(a.Job, a.Kind), w.entry(a, gains), prepared{Action: a, gains: gains}
	changes, err := w.changesFor(ctx, a)
	if err != nil {
		w.refuse(a, gains, err)
		return
	}
	for _, c := range changes {
		write := entry
		write.Change, write.Original = c, w.live.original(at, c)
		next.writes = append(next.writes, &write)
	}
	w.batch = append(w.batch, next)
}
