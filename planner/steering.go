package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/steer"
	"dayahead/planner/internal/store"
)

// takeCharge keeps other processes from steering until release is called, and brings the ledger and
// the advice up to date.
func (p *Planner) takeCharge(ctx context.Context, now time.Time) (release func(), err error) {
	p.began = time.Now()
	clear(p.silent)
	if release, err = p.store.Lock(ctx); err != nil {
		return nil, err
	}
	err = survive(func() error {
		signals, err := p.store.Signals(ctx)
		if err != nil {
			return err
		}
		if err := p.ledger.load(ctx, p.store, signals, p.pauses); err != nil {
			return err
		}
		p.doubts = p.reconcile(ctx, now)
		return errors.Join(p.ledger.save(ctx, p.store), p.loadCounsel(ctx))
	})
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// writable returns the states of the steered clusters that were read beyond doubt and are in the plan.
func (p *Planner) writable(c *Cycle) []*model.State {
	var states []*model.State
	for i := range c.States {
		state := &c.States[i]
		planned := slices.ContainsFunc(p.maker.clusters, func(in *cluster) bool { return in.Cluster == state.Cluster })
		if planned && p.clusterNamed(state.Cluster).Writer != nil && len(state.Can) > 0 && !state.Guessed && p.doubts[state.Cluster] == nil {
			states = append(states, state)
		}
	}
	return states
}

// steer carries out what is due and permitted, and advises on the rest.
func (p *Planner) steer(ctx context.Context, c *Cycle, v steer.View, cycle bool) (err error) {
	// A read or a search that was cut short is nothing to weigh approvals by.
	if err := cmp.Or(ctx.Err(), p.clockJumped()); err != nil {
		return err
	}
	for _, cluster := range p.clusters {
		err = errors.Join(err, p.doubts[cluster.Name])
	}
	if halt := p.ledger.seen.HaltedBy; halt != "" {
		return errors.Join(err, p.withdrawAll(ctx, "steering is halted by "+halt))
	}
	states := p.writable(c)
	errAdvice := p.weighApprovals(ctx, v, states)
	wanted := p.rested(append(p.leftBehind(states, c.At), steer.Moves(p.permitted(v))...), c.At)
	p.nameHarm(wanted)
	moves := p.affordable(wanted, v)
	failed, errWrite := p.carryOut(ctx, moves, c.At, string(Autonomous))
	errAdvice = errors.Join(errAdvice, p.closeApprovals(ctx, wanted, moves, failed, errWrite))
	if errors.Is(errWrite, errHalted) || ctx.Err() != nil {
		return errors.Join(err, errAdvice, ctx.Err())
	}
	if cycle {
		errWrite = errors.Join(errWrite, p.tidy(ctx, states, c.At))
	}
	return errors.Join(err, errWrite, p.postpone(ctx, states, c.At, cycle), errAdvice, p.advise(ctx, v, cycle))
}

// rested leaves out the taking back of levers that rest. Steering does not ask for more on them.
func (p *Planner) rested(moves []steer.Move, now time.Time) []steer.Move {
	if len(p.refusals) == 0 {
		return moves
	}
	for i := range moves {
		moves[i].Actions = slices.DeleteFunc(moves[i].Actions, func(a model.Action) bool { return p.refusals.rests(leverOf(a.Job, a.Kind), now) })
	}
	return moves
}

// leftBehind frees the nodes of jobs that ended before a tick saw them run. A real cluster does not show such a job's levers.
func (p *Planner) leftBehind(states []*model.State, now time.Time) (moves []steer.Move) {
	for _, state := range states {
		if p.clusterNamed(state.Cluster).Guard == nil {
			continue
		}
		live := make(map[jobKey]bool, len(state.Jobs))
		for i := range state.Jobs {
			if o := &state.Jobs[i]; o.Phase != model.PhaseEnded {
				live[keyOf(o.ID)] = true
			}
		}
		for _, at := range p.ledger.levers() {
			if at.kind == model.ActionReservation && at.job.cluster == state.Cluster && !live[at.job] {
				moves = append(moves, takeBack(p.ledger.held[at][0], "its job has ended", now))
			}
		}
	}
	return moves
}

// tidy lets go of the levers of jobs that have ended, and prunes the journal.
func (p *Planner) tidy(ctx context.Context, states []*model.State, now time.Time) error {
	phases := map[jobKey]model.Phase{}
	for _, state := range states {
		for i := range state.Jobs {
			if o := &state.Jobs[i]; o.Phase != model.PhaseEnded || phases[keyOf(o.ID)] == "" {
				phases[keyOf(o.ID)] = o.Phase
			}
		}
	}
	var moves []steer.Move
	for _, at := range p.ledger.levers() {
		phase, w := phases[at.job], p.ledger.held[at][0]
		read := slices.ContainsFunc(states, func(s *model.State) bool { return s.Cluster == at.job.cluster })
		switch {
		case !read || phase != "" && phase != model.PhaseEnded:
		case at.kind == model.ActionReservation:
			if !p.refusals.rests(at, now) {
				moves = append(moves, takeBack(w, "its job has ended", now))
			}
		case phase == model.PhaseEnded || at.kind == model.ActionPause || p.isGone(ctx, w):
			p.ledger.release(at, "", "its job has ended")
		}
	}
	p.remind()
	p.refusals.forget(now)
	_, err := p.carryOut(ctx, moves, now, string(Autonomous))
	return errors.Join(err, p.store.Prune(ctx, now.Add(-time.Duration(p.config.KeepJournal))))
}

// isGone asks after a job that its cluster no longer lists. It may be running at another.
func (p *Planner) isGone(ctx context.Context, w *store.Write) bool {
	err := p.ask(w.Job.Cluster, func(writer Writer) error {
		_, err := writer.Current(ctx, net(w))
		return err
	})
	return errors.Is(err, model.ErrGone)
}

func takeBack(w *store.Write, reason string, now time.Time) steer.Move {
	return steer.Move{For: w.Job, Actions: []model.Action{{Job: w.Job, Kind: w.Kind, Undo: true, Due: now, Reason: reason}}}
}
