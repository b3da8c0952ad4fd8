package planner

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"dayahead/planner/internal/store"
)

// Why a planner cannot lead.
var (
	// ErrFollower comes with the name of the replica that does.
	ErrFollower = store.ErrFollower
	// ErrStoreInUse is for a second sidecar on SQLite.
	ErrStoreInUse = store.ErrInUse
)

// Lead does the work as the only one of the store's planners that may Step, or fails at once. From the
// first call on, this planner writes to no cluster outside of it.
//
// The work's context ends with ctx, or when the lead is being lost, and the error then says why.
// Unless another replica carries on, leave is called next, for as long as nobody else can lead.
func (p *Planner) Lead(ctx context.Context, work func(context.Context) error, leave func(context.Context)) error {
	term, err := p.store.Lead(ctx)
	if err != nil {
		return err
	}
	defer term.Resign()
	p.takeOver(ctx, term.Number)

	lasting, cancel := p.store.WhileLeading(context.WithoutCancel(ctx))
	defer cancel()
	leading, release := p.store.WhileLeading(ctx)
	defer release()
	working, stop := context.WithCancel(leading)
	defer stop()
	leaveOnce := sync.OnceFunc(func() {
		if lasting.Err() == nil {
			leave(lasting)
		}
	})
	// A step that waits for the store may outlast the term, and so is not waited for.
	defer context.AfterFunc(term.WindingUp(), func() { stop(); leaveOnce() })()
	err = work(working)
	p.data.Stop()

	hasStandby := term.HasStandby()
	if !hasStandby {
		leaveOnce()
	}
	if cause := context.Cause(term.WindingUp()); cause != nil {
		return errors.Join(cause, err)
	}
	p.stepping.Lock()
	defer p.stepping.Unlock()
	err = errors.Join(err, p.tracker.SaveForecast(lasting))
	if hasStandby {
		term.Resign()
		p.leaveUnlessSucceeded(context.WithoutCancel(ctx), leave)
	}
	return err
}

// leaveUnlessSucceeded takes the lead back if it is not taken up, as when all replicas are stopped together.
func (p *Planner) leaveUnlessSucceeded(ctx context.Context, leave func(context.Context)) {
	const takesOver = 3 * time.Second
	time.Sleep(takesOver)
	term, err := p.store.Lead(ctx)
	if err != nil {
		return
	}
	defer term.Resign()
	lasting, cancel := p.store.WhileLeading(ctx)
	defer cancel()
	leave(lasting)
}

// takeOver makes a cycle due. If another has led since this planner did, all is loaded from the store again.
func (p *Planner) takeOver(ctx context.Context, term int64) {
	p.stepping.Lock()
	defer p.stepping.Unlock()
	ledLastTerm := p.term != 0 && term == p.term+1
	p.term = term
	p.timing.nextCycle = time.Time{}
	if ledLastTerm {
		return
	}
	p.resetStages()
	if p.catchUp(ctx) != nil {
		p.cycles.Forget()
	}
}

// Follow fetches what the leader has stored, and tells it that this planner stands by. Call it each
// second between attempts to lead. Latest, LatestPlanned, NextCycle and all questions then go by the leader's plan.
func (p *Planner) Follow(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	p.stepping.Lock()
	defer p.stepping.Unlock()
	err := cmp.Or(p.catchUp(ctx), p.store.StandBy(ctx))
	if latest := p.cycles.Shown(); latest != nil {
		p.timing.nextCycle = p.schedule.Next(latest.At)
	}
	return err
}

// catchUp makes all questions go by what the store has, and not by what this planner last made.
func (p *Planner) catchUp(ctx context.Context) error {
	p.shares.Store(nil)
	if known := p.basis.Load(); known != nil && known.isOwn {
		p.basis.Store(&basis{inputs: known.inputs})
	}
	if err := p.cycles.CatchUp(ctx); err != nil {
		return err
	}
	// Fetch a basis once, so that a what-if has an answer even if the store goes down before the first question.
	if p.basis.Load() == nil {
		_, _ = p.currentBasis(ctx) // Without one, the question itself tells of the failure.
	}
	return nil
}
