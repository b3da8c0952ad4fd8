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

// basis is what a what-if starts from: the current plan's cycle, and the inputs that its snapshot was made from.
type basis struct {
	cycle  *Cycle
	inputs draft.Inputs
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
	return explain.WhatIf(ctx, p.solve, b.cycle, b.inputs, q)
}

// showBasis lets what-ifs start from the plan that this planner has just made and shown.
func (p *Planner) showBasis(ctx context.Context) {
	if c, err := p.cycles.Current(ctx); err == nil { // A plan that was just shown is in memory.
		p.basis.Store(&basis{c, p.current.Maker.Inputs, true})
	}
}

// currentBasis returns this planner's own basis, or else that of the plan that another process has made.
func (p *Planner) currentBasis(ctx context.Context) (*basis, error) {
	known := p.basis.Load()
	if known != nil && known.isOwn {
		return known, nil
	}
	c, err := p.cycles.Current(ctx)
	switch {
	case err != nil:
		return nil, err
	case known != nil && known.cycle == c:
		return known, nil
	case len(c.States) == 0:
		return nil, fmt.Errorf("cycle %d is stored without its states: %w", c.ID, ErrNoCycle)
	}
	f, err := fleet.New(p.config, explain.ReadOf(c, c.States))
	if err != nil {
		return nil, err
	}
	inputs, err := p.storedInputs(ctx, c, f)
	if err != nil && known == nil {
		return nil, err
	}
	if err != nil { // While the store is down, what it last said will do.
		inputs = known.inputs
		inputs.Fleet = f
	}
	b := &basis{cycle: c, inputs: inputs}
	p.basis.CompareAndSwap(known, b)
	return b, nil
}

// storedInputs has all that the leader went by, except which levers it has backed off from.
func (p *Planner) storedInputs(ctx context.Context, c *Cycle, f *fleet.Fleet) (draft.Inputs, error) {
	facts, errFacts := tracking.StoredFacts(ctx, p.config, p.store)
	data, errData := p.data.Stored(ctx, f)
	barred, errHarms := execute.StoredHarms(ctx, p.store)
	decisions := advice.NewKeeper(p.config, p.store, p.clusters, nil)
	errAdvice := decisions.Load(ctx)
	maps.Copy(barred, decisions.Rejected())
	levers := p.clusters.Levers(c.States)
	levers.Barred = barred
	inputs := draft.Inputs{Config: p.config, Fleet: f, Facts: facts, Data: data, Levers: levers}
	return inputs, errors.Join(errFacts, errData, errHarms, errAdvice)
}
