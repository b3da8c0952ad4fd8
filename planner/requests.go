package planner

import (
	"context"
	"time"

	"dayahead/planner/internal/advice"
	"dayahead/planner/internal/store"
)

// The kinds of request that the store passes to the leader: for a cycle, or for a replan.
const (
	requestCycle  = "cycle"
	requestReplan = "fitting"
)

// Replan has the next Step run a full cycle, not the quick repair that the glossary calls a replan. It only stores the request.
func (p *Planner) Replan(ctx context.Context, who string) error {
	return p.store.AddRequest(ctx, store.Request{Kind: requestCycle, Who: who})
}

// Asked reports whether a decision or a request awaits the next Step, from this process or another.
// It is cheap enough to ask every second.
func (p *Planner) Asked(ctx context.Context) (bool, error) {
	signals, err := p.store.Signals(ctx)
	return signals.Requested, err
}

// takeRequests makes a cycle due if one was asked for, and reports whether there was any request. If the store
// fails, the requests stay in it, and the next cycle or tick tells of the failure.
func (p *Planner) takeRequests(ctx context.Context, now time.Time) bool {
	if asked, err := p.Asked(ctx); err != nil || !asked {
		return false
	}
	requests, _ := p.store.TakeRequests(ctx)
	for _, r := range requests {
		if r.Kind == requestCycle {
			p.stepTimes.nextCycle = now
		}
	}
	return len(requests) > 0
}

// Approve has the next Step check a piece of advice on fresh state, and carry it out if the plan still asks for it.
// It only stores the decision: ask [Planner.Advice] for what came of it.
func (p *Planner) Approve(ctx context.Context, id int64, who string) error {
	return advice.Decide(ctx, p.store, id, AdviceApproved, store.Request{Kind: requestReplan, Who: who})
}

// Reject has the next Step plan without a piece of advice. It is not offered again.
func (p *Planner) Reject(ctx context.Context, id int64, who string) error {
	return advice.Decide(ctx, p.store, id, AdviceRejected, store.Request{Kind: requestReplan, Who: who})
}
