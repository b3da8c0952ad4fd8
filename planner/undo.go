package planner

import (
	"context"
	"errors"
	"strings"
	"time"

	"dayahead/planner/internal/store"
)

// Undo halts steering in every process that uses this store, until Resume. It waits for a step under way,
// takes back all that is in force, and removes the dead-man switches. A value that a person has set since is left as it is.
func (p *Planner) Undo(ctx context.Context, who string, now time.Time) ([]Undone, error) {
	if strings.TrimSpace(who) == "" {
		return nil, errors.New("an undo needs the name of who asks for it")
	}
	if err := p.store.SetHalt(ctx, who, now, store.Request{Kind: requestReplan, Who: who}); err != nil {
		return nil, err
	}
	p.stepping.Lock()
	defer p.stepping.Unlock()
	p.stepTimes.calledAt = now
	release, err := p.beginSteering(ctx, now)
	if err != nil {
		return nil, err
	}
	defer release()
	errAdvice := p.advice.WithdrawAll(ctx, "steering is halted by "+who)
	undone, err := p.executor.Undo(ctx, who, now)
	return undone, errors.Join(errAdvice, err)
}

// Resume ends the halt that Undo began. The next Step runs a cycle.
func (p *Planner) Resume(ctx context.Context, who string, now time.Time) error {
	return p.store.SetHalt(ctx, "", now, store.Request{Kind: requestCycle, Who: who})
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
