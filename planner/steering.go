package planner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/execute"
	"dayahead/planner/internal/follow"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/panics"
	"dayahead/planner/internal/steer"
	"dayahead/planner/internal/times"
)

// beginSteering keeps other processes from steering until release is called, and brings the journal and the advice up to date.
func (p *Planner) beginSteering(ctx context.Context, now time.Time) (release func(), err error) {
	step := execute.Step{CalledAt: p.stepTimes.calledAt, Began: time.Now(), Hung: p.readers.Hung, Approval: p.advice.Approval, OnPause: p.notePause}
	if release, err = p.store.Lock(ctx); err != nil {
		return nil, err
	}
	err = panics.Catch(func() error {
		if err := p.executor.Begin(ctx, step, now); err != nil {
			return err
		}
		return p.advice.Load(ctx)
	})
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// notePause records that a job was sent the signal to pause, for the sake of successor. justNow is false for an earlier
// signal that was found in the journal. It is the callback [execute.Step.OnPause].
func (p *Planner) notePause(job model.JobID, at time.Time, successor string, justNow bool) {
	p.tracker.Pauses().Add(job, at, successor)
	if justNow {
		p.tracker.NoteSavedWork(p.current.Fleet(), job, at)
	}
}

// levers returns which levers the steered clusters of a read have now.
func (p *Planner) levers(c *Cycle) adapter.Levers {
	if !p.clusters.AnySteered() {
		return adapter.Levers{}
	}
	levers := p.clusters.Levers(c.States)
	levers.Barred = p.executor.Barred(c.At)
	maps.Copy(levers.Barred, p.advice.Rejected())
	// Headroom belongs to no job, so harm by it turns it off for the whole cluster.
	for cluster, kinds := range levers.Unavailable {
		if p.executor.DidHarm(observed.LeverOf(model.HeadroomOf(cluster), model.ActionHeadroom)) {
			levers.Unavailable[cluster] = append(kinds, model.ActionHeadroom)
		}
		if p.executor.HaltedBy() != "" {
			levers.Advised[cluster] = Kinds()
		}
	}
	return levers
}

// writable returns the states of the clusters that this step may write to. Such a cluster is steered and in the current plan,
// its list of nodes was read and not guessed from its jobs, and the journal is reconciled with it.
func (p *Planner) writable(c *Cycle) []*model.State {
	var states []*model.State
	for i := range c.States {
		state := &c.States[i]
		isPlanned := p.current.Fleet().ClusterNamed(state.Cluster) != nil
		isSteered := p.clusters.Named(state.Cluster).Writer != nil && len(state.Can) > 0
		if isPlanned && isSteered && !state.Guessed && p.executor.Unreconciled(state.Cluster) == nil {
			states = append(states, state)
		}
	}
	return states
}

// view lays the current plan beside the clusters that may be written to. fresh says that the plan was made from this very read.
func (p *Planner) view(c *Cycle, fresh bool) steer.View {
	return p.current.View(follow.Read{
		At: c.At, Clusters: p.clusters, States: p.writable(c), Levers: p.levers(c), Pauses: p.tracker.Pauses(), Fresh: fresh,
	})
}

// steer carries out the actions that are due and permitted, and offers the others as advice.
func (p *Planner) steer(ctx context.Context, c *Cycle, v steer.View, isCycle bool) error {
	// Stop if the step was cancelled or the clock was set. The read or the plan may then be incomplete,
	// and would make approved advice look stale.
	if err := cmp.Or(ctx.Err(), times.CheckClock(p.stepTimes.calledAt)); err != nil {
		return err
	}
	var errJournal error
	for _, cluster := range p.clusters {
		errJournal = errors.Join(errJournal, p.executor.Unreconciled(cluster.Name))
	}
	if who := p.executor.HaltedBy(); who != "" {
		return errors.Join(errJournal, p.advice.WithdrawAll(ctx, "steering is halted by "+who))
	}
	states := p.writable(c)

	// 1. Let through the approved advice that the plan still asks for.
	errAdvice := p.advice.AdmitApproved(ctx, v, states)
	// 2. Work out the moves that need no further approval, and keep those that fit into what is left of calls_per_cycle.
	wanted := p.executor.Wanted(steer.Moves(p.advice.Permitted(v)), states, c.At)
	moves := p.executor.Affordable(wanted, v, p.advice.IsApprovedNow)
	// 3. Write, and say what came of the approved advice.
	failed, errWrite := p.executor.Run(ctx, moves, c.At, string(Autonomous))
	errAdvice = errors.Join(errAdvice, p.advice.CloseApproved(ctx, wanted, moves, failed, errWrite))
	if errors.Is(errWrite, execute.ErrHalted) || ctx.Err() != nil {
		return errors.Join(errJournal, errAdvice, ctx.Err())
	}
	// 4. Release the levers of the jobs that have ended, and put off the dead-man switches.
	if isCycle {
		errWrite = errors.Join(errWrite, p.executor.Tidy(ctx, states, c.At))
	}
	errSwitch := p.executor.PostponeSwitches(ctx, states, c.At, isCycle)
	// 5. Offer what needs approval.
	return errors.Join(errJournal, errWrite, errSwitch, errAdvice, p.advice.Offer(ctx, v, p.forecastBasis(c).Model, p.tracker.Pauses(), isCycle))
}
