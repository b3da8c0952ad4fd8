package planner

import (
	"context"

	"dayahead/planner/internal/advice"
	"dayahead/planner/internal/explain"
	"dayahead/planner/internal/journal"
	"dayahead/planner/internal/tracking"
)

// The methods of this file reach no scheduler, change nothing, and do not wait for a Step.

// Latest returns the last cycle, even one that failed. It does not wait for a cycle under way.
func (p *Planner) Latest(ctx context.Context) (*Cycle, error) {
	return p.cycles.Latest(ctx)
}

// LatestPlanned returns the last cycle that has a plan.
func (p *Planner) LatestPlanned(ctx context.Context) (*Cycle, error) {
	return p.cycles.LatestPlanned(ctx)
}

// Standing returns the current plan: the last cycle with a plan, or the last replan since. It fails with ErrNoCycle if there is none.
func (p *Planner) Standing(ctx context.Context) (*Cycle, error) {
	return p.cycles.Current(ctx)
}

// Cycle returns a stored cycle.
func (p *Planner) Cycle(ctx context.Context, id int64) (*Cycle, error) {
	return p.cycles.Cycle(ctx, id)
}

// Cycles lists the last stored cycles, newest first. A limit of zero lists them all.
func (p *Planner) Cycles(ctx context.Context, limit int) ([]Summary, error) {
	return p.cycles.Cycles(ctx, limit)
}

// Journal returns a page of the writes to all clusters, newest first.
func (p *Planner) Journal(ctx context.Context, page Page) ([]Write, error) {
	return journal.Read(ctx, p.store, page)
}

// OpenAdvice returns the advice that awaits a decision, most gain first.
func (p *Planner) OpenAdvice(ctx context.Context) ([]Advice, error) {
	return advice.ListOpen(ctx, p.store)
}

// AllAdvice returns a page of advice in any state, newest first.
func (p *Planner) AllAdvice(ctx context.Context, page Page) ([]Advice, error) {
	return advice.List(ctx, p.store, page)
}

// Advice returns one piece of advice, or ErrNoAdvice.
func (p *Planner) Advice(ctx context.Context, id int64) (Advice, error) {
	return advice.Get(ctx, p.store, id)
}

// Teams returns the shares as of the last cycle with a plan. It fails with ErrNoCycle before there is one.
func (p *Planner) Teams(ctx context.Context) (*Shares, error) {
	if shares := p.shares.Load(); shares != nil {
		return shares, nil
	}
	return tracking.StoredShares(ctx, p.store)
}

// Why explains a job of the latest plan. It reaches no scheduler and changes nothing.
// A job's ID needs no cluster prefix if only one cluster has that ID. It fails with ErrNoCycle or ErrNoJob.
func (p *Planner) Why(ctx context.Context, job string) (*Explanation, error) {
	return explain.Why(ctx, p.cycles, p.store, job)
}
