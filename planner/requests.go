package planner

import (
	"context"
	"time"

	"dayahead/planner/internal/store"
)

// The kinds of request.
const (
	requestCycle   = "cycle"
	requestFitting = "fitting"
)

// Replan has the next Step run a cycle. It only stores the request.
func (p *Planner) Replan(ctx context.Context, who string) error {
	return p.store.AddRequest(ctx, store.Request{Kind: requestCycle, Who: who})
}

// Asked reports whether a decision or a request awaits the next Step, from this process or another.
// It is cheap enough to ask every second.
func (p *Planner) Asked(ctx context.Context) (bool, error) {
	signals, err := p.store.Signals(ctx)
	return signals.Requested, err
}

// takeRequests makes a cycle due if one was asked for, and reports whether anything was. If the store
// fails, the requests stay in it, and the next cycle or tick tells of the failure.
func (p *Planner) takeRequests(ctx context.Context, now time.Time) bool {
	if asked, err := p.Asked(ctx); err != nil || !asked {
		return false
	}
	requests, _ := p.store.TakeRequests(ctx)
	for _, r := range requests {
		if r.Kind == requestCycle {
			p.next = now
		}
	}
	return len(requests) > 0
}

// Halt says who stopped all steering, and when.
type Halt struct {
	By string    `json:"by"`
	At time.Time `json:"at"`
}

// Halted returns nil unless steering is halted.
func (p *Planner) Halted(ctx context.Context) (*Halt, error) {
	signals, err := p.store.Signals(ctx)
	if err != nil || signals.HaltedBy == "" {
		return nil, err
	}
	return &Halt{signals.HaltedBy, signals.HaltedAt}, nil
}
