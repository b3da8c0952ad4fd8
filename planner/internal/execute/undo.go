package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/steer"
)

// Undone is what came of taking back one lever of one job.
type Undone struct {
	Job  model.JobID      `json:"job"`
	Kind model.ActionKind `json:"kind"`
	// Stays says why the lever was not taken back, if it was not.
	Stays string `json:"stays,omitzero"`
	// Failed says that the lever should have been taken back, and is left to the dead-man switch or another Undo.
	Failed bool `json:"failed,omitzero"`
}

// Undo takes back all that is in force, and removes the dead-man switches. A value that a person has set since is left as it is.
func (e *Executor) Undo(ctx context.Context, who string, now time.Time) (undone []Undone, err error) {
	// A job's placement is restored before its hold ends, so that it cannot start in the wrong pool.
	// Its priority comes last, since Slurm shows that only once the job is free to start.
	order := []model.ActionKind{model.ActionHeadroom, model.ActionReservation, model.ActionPlacement, model.ActionStartTime, model.ActionPriority}
	for _, kind := range order {
		more, errKind := e.undoKind(ctx, kind, who, now)
		undone = append(undone, more...)
		err = errors.Join(err, errKind)
	}
	for i := range e.clusters {
		c := &e.clusters[i]
		touched := func(u Undone) bool { return u.Job.Cluster == c.Name }
		failed := func(u Undone) bool { return touched(u) && u.Failed }
		err = errors.Join(err, e.Unreconciled(c.Name))
		// The switch stays armed wherever something may be left for it to take back.
		if e.Unreconciled(c.Name) != nil || c.Guard == nil || slices.ContainsFunc(undone, failed) {
			continue
		}
		if slices.ContainsFunc(undone, touched) || !e.live.switchDue[c.Name].IsZero() {
			err = errors.Join(err, e.disarm(ctx, c))
		}
	}
	for _, w := range e.live.mayLandLate {
		undone = append(undone, Undone{Job: w.Job, Kind: w.Kind, Stays: "a write that was cut off may still land; if it does, run undo again"})
	}
	return undone, err
}

// undoKind takes back all levers of one kind, and says what came of each.
func (e *Executor) undoKind(ctx context.Context, kind model.ActionKind, who string, now time.Time) ([]Undone, error) {
	var undone []Undone
	var moves []steer.Move
	for _, lever := range e.live.levers() {
		if lever.Kind != kind {
			continue
		}
		w := e.live.byLever[lever][0]
		if c := e.clusters.Named(lever.Job.Cluster); c == nil || c.Writer == nil {
			undone = append(undone, Undone{w.Job, kind, fmt.Sprintf("cluster %s is not in the configuration", lever.Job.Cluster), true /* Failed */})
		} else {
			moves = append(moves, undoMove(w, "undo", now))
		}
	}
	failed, err := e.Run(ctx, moves, now, who)
	for _, move := range moves {
		u := Undone{Job: move.For, Kind: kind}
		switch errRefused := failed[observed.KeyOf(move.For)]; {
		case e.live.byLever[observed.LeverOf(u.Job, kind)] == nil: // The lever was taken back.
		case errors.Is(errRefused, model.ErrGone):
			e.live.release(observed.LeverOf(u.Job, kind), "" /* all fields */, "its job has ended")
		case errors.Is(errRefused, model.ErrChanged):
			u.Stays = "a person has set it since"
		case errRefused != nil || err != nil:
			u.Stays, u.Failed = cmp.Or(errRefused, err).Error(), true
		default: // Nothing was refused, and the lever is still in force. Only a placement ends up so.
			u.Stays = "the job is running, and only a waiting job can be placed"
		}
		undone = append(undone, u)
	}
	return undone, errors.Join(err, e.live.save(ctx, e.store))
}
