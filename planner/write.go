package planner

import (
	"context"
	"errors"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/steer"
	"dayahead/planner/internal/store"
)

// Writer carries out actions on one cluster.
type Writer interface {
	// Prepare reads the job again and returns the changes that the action takes, without making them.
	Prepare(ctx context.Context, a model.Action) ([]model.Change, error)
	// Apply makes a change, but only if the value is still its Old.
	Apply(ctx context.Context, c model.Change) error
	// Current returns the present value of a change's field.
	Current(ctx context.Context, c model.Change) (string, error)
	// Command returns what Apply would run.
	Command(c model.Change) string
}

// longestBatch bounds how stale a prepared change gets, and how many a crash leaves in doubt.
const longestBatch = 32

// writing is one call of carryOut. Actions that do not depend on each other are prepared, journalled
// and covered by the dead-man switch as a batch, and then made in their order.
type writing struct {
	*Planner
	now time.Time
	// by is who answers for what no advice covers. Anyone but Autonomous writes although steering is halted.
	by    string
	batch []prepared
	// failed gives, by the job that was to gain, the first refusal.
	failed map[jobKey]error
	// trouble is what went wrong beside refusals.
	trouble error
}

type prepared struct {
	model.Action
	gains  model.JobID
	writes []*store.Write
}

// carryOut makes the moves, and returns the refusals. A refusal ends its move: the next tick works from
// what is so. Once the context ends, no further move is begun, but none is cut short unless the lead is lost.
func (p *Planner) carryOut(ctx context.Context, moves []steer.Move, now time.Time, by string) (map[jobKey]error, error) {
	w := &writing{Planner: p, now: now, by: by, failed: map[jobKey]error{}}
	err := w.run(ctx, moves)
	return w.failed, errors.Join(err, w.trouble, p.ledger.save(ctx, p.store), ctx.Err())
}

func (w *writing) run(stop context.Context, moves []steer.Move) error {
	ctx, cancel := w.store.WhileLeading(context.WithoutCancel(stop))
	defer cancel()
	for _, move := range moves {
		if stop.Err() != nil {
			break
		}
		if err := w.silent[move.For.Cluster]; err != nil {
			w.failed[keyOf(move.For)] = err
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
				delete(w.failed, keyOf(move.For))
			}
			if w.failed[keyOf(move.For)] != nil {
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
	err = w.ask(a.Job.Cluster, func(writer Writer) (err error) {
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
		return keyOf(a.Job) == keyOf(b.Job) || shared && a.Kind == b.Kind || a.Kind == model.ActionPause || b.Kind == model.ActionPause
	})
}

// entry returns what the journal says of each of an action's writes.
func (w *writing) entry(a model.Action, gains model.JobID) store.Write {
	at := leverOf(a.Job, a.Kind)
	entry := store.Write{
		At: w.now, Job: a.Job, Kind: a.Kind, Reason: a.Reason, Benefits: prefix(gains.Cluster, len(w.clusters)) + gains.ID,
		ApprovedBy: w.by, Outcome: string(WritePending), Live: true,
	}
	if advice := w.counsel.covering(at); advice != nil {
		entry.ApprovedBy, entry.Advice = advice.DecidedBy, advice.ID
	} else if held := w.ledger.held[at]; a.Undo && held != nil && w.by == string(Autonomous) {
		entry.ApprovedBy, entry.Advice = held[0].ApprovedBy, held[0].Advice
	}
	return entry
}

func (w *writing) refuse(a model.Action, gains model.JobID, cause error) {
	entry := w.entry(a, gains)
	w.ledger.settle(&entry, WriteRefused, cause.Error())
	w.finish(prepared{Action: a, gains: gains}, cause)
}

func (w *writing) prepare(ctx context.Context, a model.Action, gains model.JobID) {
	at, entry, next := leverOf(a.Job, a.Kind), w.entry(a, gains), prepared{Action: a, gains: gains}
	changes, err := w.changesFor(ctx, a)
	if err != nil {
		w.refuse(a, gains, err)
		return
	}
	for _, c := range changes {
		write := entry
		write.Change, write.Original = c, w.ledger.original(at, c)
		next.writes = append(next.writes, &write)
	}
	w.batch = append(w.batch, next)
}
