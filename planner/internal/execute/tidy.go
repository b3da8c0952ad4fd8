package execute

import (
	"context"
	"errors"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/steer"
	"dayahead/planner/internal/store"
)

// Wanted completes the moves that steering asks for. It adds the release of reservations whose jobs have ended, and drops what is backed off.
func (e *Executor) Wanted(moves []steer.Move, states []*model.State, now time.Time) []steer.Move {
	moves = e.dropBackedOff(append(e.undoOrphanedReservations(states, now), moves...), now)
	e.explainHarmUndos(moves)
	return moves
}

// undoOrphanedReservations returns moves that take back the reservations of jobs that ended before a tick saw them run.
// Steering cannot ask for these, since a real cluster (one with a guard) does not show the levers of an ended job.
func (e *Executor) undoOrphanedReservations(states []*model.State, now time.Time) (moves []steer.Move) {
	for _, state := range states {
		if e.clusters.Named(state.Cluster).Guard == nil {
			continue
		}
		notEnded := make(map[observed.Key]bool, len(state.Jobs))
		for i := range state.Jobs {
			if o := &state.Jobs[i]; o.Phase != model.PhaseEnded {
				notEnded[observed.KeyOf(o.ID)] = true
			}
		}
		for _, lever := range e.live.levers() {
			if lever.Kind == model.ActionReservation && lever.Job.Cluster == state.Cluster && !notEnded[lever.Job] {
				moves = append(moves, undoMove(e.live.byLever[lever][0], "its job has ended", now))
			}
		}
	}
	return moves
}

// Tidy runs once a cycle. For jobs that have ended, it removes their reservations from the cluster, and releases their other
// levers in the journal, which needs no write. It then prunes the journal.
func (e *Executor) Tidy(ctx context.Context, states []*model.State, now time.Time) error {
	phases := map[observed.Key]model.Phase{}
	for _, state := range states {
		for i := range state.Jobs {
			// A requeued job may be listed twice. The entry that has not ended counts.
			if o := &state.Jobs[i]; o.Phase != model.PhaseEnded || phases[observed.KeyOf(o.ID)] == "" {
				phases[observed.KeyOf(o.ID)] = o.Phase
			}
		}
	}
	var moves []steer.Move
	for _, lever := range e.live.levers() {
		phase := phases[lever.Job] // It is empty for a job that the cluster does not list.
		// A lever has one write for each of its fields. Any of them names the job and the kind.
		w := e.live.byLever[lever][0]
		clusterWasRead := slices.ContainsFunc(states, func(s *model.State) bool { return s.Cluster == lever.Job.Cluster })
		switch {
		case !clusterWasRead || phase != "" && phase != model.PhaseEnded: // The job may still need the lever.
		case lever.Kind == model.ActionReservation:
			if !e.backOffs.isBackedOff(lever, now) {
				moves = append(moves, undoMove(w, "its job has ended", now))
			}
		case phase == model.PhaseEnded || lever.Kind == model.ActionPause || e.isGone(ctx, w):
			e.live.release(lever, "" /* all fields */, "its job has ended")
		}
	}
	e.tellGuardsInForce()
	e.backOffs.forget(now)
	_, err := e.Run(ctx, moves, now, string(settings.Autonomous))
	return errors.Join(err, e.store.Prune(ctx, now.Add(-time.Duration(e.config.KeepJournal))))
}

// isGone asks the writer whether a job that its cluster no longer lists has ended. In a federation, the job may be running at another cluster.
func (e *Executor) isGone(ctx context.Context, w *store.Write) bool {
	err := e.callWriter(w.Job.Cluster, func(writer adapter.Writer) error {
		_, err := writer.Current(ctx, netChange(w))
		return err
	})
	return errors.Is(err, model.ErrGone)
}

// undoMove returns the move that takes back the lever of a write.
func undoMove(w *store.Write, reason string, now time.Time) steer.Move {
	return steer.Move{For: w.Job, Actions: []model.Action{{Job: w.Job, Kind: w.Kind, Undo: true, Due: now, Reason: reason}}}
}
