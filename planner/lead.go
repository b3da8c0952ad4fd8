package planner

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"dayahead/planner/internal/explain"
	"dayahead/planner/internal/store"
)

// Why a planner cannot lead.
var (
	// ErrFollower says that another replica leads. It is wrapped in an error that names that replica.
	ErrFollower = store.ErrFollower
	// ErrStoreInUse is for a second sidecar on SQLite.
	ErrStoreInUse = store.ErrInUse
)

// Lead makes this planner the leader, the only one of the store's planners that may Step, and calls work. It fails at once
// if another planner leads. After the first call of Lead, this planner writes to clusters only while it is the leader.
//
// The work's context ends with ctx, or when the lead is being lost, and the error then says why.
// Unless another replica takes over, Lead then calls leave, for the caller's last writes to the clusters.
// The context of leave lasts for as long as no other replica can become the leader.
func (p *Planner) Lead(ctx context.Context, work func(context.Context) error, leave func(context.Context)) error {
	term, err := p.store.Lead(ctx)
	if err != nil {
		return err
	}
	defer term.Resign()
	p.takeOver(ctx, term.Number)

	untilTermEnds, cancel := p.store.WhileLeading(context.WithoutCancel(ctx))
	defer cancel()
	// untilStopped ends with the term or with ctx. working also ends when the term winds up.
	untilStopped, release := p.store.WhileLeading(ctx)
	defer release()
	working, stop := context.WithCancel(untilStopped)
	defer stop()
	leaveOnce := sync.OnceFunc(func() {
		if untilTermEnds.Err() == nil {
			leave(untilTermEnds)
		}
	})
	// A term winds up some seconds before it ends, if its lease cannot be renewed. Call leave then without waiting for
	// work to return, since a step that waits for the store may outlast the term.
	defer context.AfterFunc(term.WindingUp(), func() { stop(); leaveOnce() })()
	err = work(working)
	p.datasets.Stop()

	hasStandby := term.HasStandby()
	if !hasStandby {
		leaveOnce()
	}
	if cause := context.Cause(term.WindingUp()); cause != nil {
		return errors.Join(cause, err)
	}
	p.stepping.Lock()
	defer p.stepping.Unlock()
	err = errors.Join(err, p.tracker.SaveForecast(untilTermEnds))
	if hasStandby {
		term.Resign()
		p.leaveUnlessTakenOver(context.WithoutCancel(ctx), leave)
	}
	return err
}

// leaveUnlessTakenOver gives a follower time to take over. If none does, as when all replicas are stopped together,
// this planner takes the lead again and calls leave.
func (p *Planner) leaveUnlessTakenOver(ctx context.Context, leave func(context.Context)) {
	const timeToTakeOver = 3 * time.Second
	time.Sleep(timeToTakeOver)
	term, err := p.store.Lead(ctx)
	if err != nil {
		return
	}
	defer term.Resign()
	untilTermEnds, cancel := p.store.WhileLeading(ctx)
	defer cancel()
	leave(untilTermEnds)
}

// takeOver begins the term of the given number, and makes a cycle due. Unless this planner also led the term before,
// it forgets what it has in memory, and loads that from the store again.
func (p *Planner) takeOver(ctx context.Context, term int64) {
	p.stepping.Lock()
	defer p.stepping.Unlock()
	ledLastTerm := p.lastLedTerm != 0 && term == p.lastLedTerm+1
	p.lastLedTerm = term
	p.stepTimes.nextCycle = time.Time{}
	if ledLastTerm {
		return
	}
	p.resetStages()
	if p.catchUp(ctx) != nil {
		p.cycles.Forget()
	}
}

// Follow fetches what the leader has stored, and tells the leader that this planner stands by. Call Follow each
// second between attempts to lead. Latest, LatestPlanned, NextCycle and all questions then go by the leader's plan.
func (p *Planner) Follow(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	p.stepping.Lock()
	defer p.stepping.Unlock()
	err := cmp.Or(p.catchUp(ctx), p.store.StandBy(ctx))
	if latest := p.cycles.Shown(); latest != nil {
		p.stepTimes.nextCycle = p.schedule.Next(latest.At)
	}
	return err
}

// catchUp makes all questions go by what the store has, and not by what this planner last made.
func (p *Planner) catchUp(ctx context.Context) error {
	p.shares.Store(nil)
	// Give up this planner's own plan, but keep its inputs for a what-if that is asked while the store is down.
	if cached := p.whatIfBasis.Load(); cached != nil && cached.isOwn {
		p.whatIfBasis.Store(&basis{Basis: explain.Basis{Inputs: cached.Inputs}})
	}
	if err := p.cycles.CatchUp(ctx); err != nil {
		return err
	}
	// Fetch the plan and inputs for what-ifs once, so that they have an answer even if the store goes down before the first question.
	if p.whatIfBasis.Load() == nil {
		_, _ = p.currentBasis(ctx) // If this fails, a what-if tries again and reports the error.
	}
	return nil
}
