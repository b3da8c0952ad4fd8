package planner

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"dayahead/planner/internal/advice"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/execute"
	"dayahead/planner/internal/explain"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/tracking"
)

// basis is what a what-if starts from.
type basis struct {
	explain.Basis
	// isOwn says that this planner made the plan. Otherwise the inputs are put together from the store.
	isOwn bool
}

// WhatIf tries changes on the latest plan. It reaches no scheduler and changes nothing.
// It fails with ErrNoCycle or ErrBadQuestion.
func (p *Planner) WhatIf(ctx context.Context, q Question) (*Answer, error) {
	b, err := p.currentBasis(ctx)
	if err != nil {
		return nil, err
	}
	return explain.WhatIf(ctx, p.solve, b.Basis, q)
}

// startWhatIfsFromCurrentPlan lets what-ifs start from the plan that this planner has just made and put in p.cycles.
// lastRead is empty unless the clusters have been read since.
func (p *Planner) startWhatIfsFromCurrentPlan(ctx context.Context, lastRead fleet.Read) {
	if c, err := p.cycles.Current(ctx); err == nil { // That plan is in memory, so no error is expected.
		p.whatIfBasis.Store(&basis{explain.Basis{Cycle: c, Inputs: p.current.Maker.Inputs, LastRead: lastRead}, true /* isOwn */})
	}
}

// currentBasis returns this planner's own basis, or else that of the plan that another process has made.
func (p *Planner) currentBasis(ctx context.Context) (*basis, error) {
	cached := p.whatIfBasis.Load()
	if cached != nil && cached.isOwn {
		return cached, nil
	}
	c, err := p.cycles.Current(ctx)
	switch {
	case err != nil:
		return nil, err
	case cached != nil && cached.Cycle == c:
		return cached, nil
	case len(c.States) == 0:
		return nil, fmt.Errorf("cycle %d is stored without its states: %w", c.ID, ErrNoCycle)
	}
	f, err := fleet.New(p.config, explain.ReadOf(c, c.States))
	if err != nil {
		return nil, err
	}
	inputs, err := p.storedInputs(ctx, c, f)
	if err != nil && cached == nil {
		return nil, err
	}
	if err != nil { // While the store is down, use the inputs that were last read from it.
		inputs = cached.Inputs
		inputs.Fleet = f
	}
	b := &basis{Basis: explain.Basis{Cycle: c, Inputs: inputs}}
	p.whatIfBasis.CompareAndSwap(cached, b)
	return b, nil
}

// storedInputs rebuilds from the store the inputs of the leader's snapshot. Only the back-offs are missing, since they are not stored.
func (p *Planner) storedInputs(ctx context.Context, c *Cycle, f *fleet.Fleet) (draft.Inputs, error) {
	facts, errFacts := tracking.StoredFacts(ctx, p.config, p.store)
	data, errData := p.datasets.Stored(ctx, f)
	barred, errHarms := execute.StoredHarms(ctx, p.store)
	// This keeper only reads the rejections, and so needs no executor.
	decisions := advice.NewKeeper(p.config, p.store, p.clusters, nil)
	errAdvice := decisions.Load(ctx)
	maps.Copy(barred, decisions.Rejected())
	levers := p.clusters.Levers(c.States)
	levers.Barred = barred
	inputs := draft.Inputs{Config: p.config, Fleet: f, Facts: facts, Data: data, Levers: levers}
	return inputs, errors.Join(errFacts, errData, errHarms, errAdvice)
}
