package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

// AdviceState is how far a piece of advice has come.
type AdviceState string

// The states of advice.
const (
	// AdviceOpen awaits a decision.
	AdviceOpen AdviceState = "open"
	// AdviceApproved awaits the next Step, which makes it applied, stale or failed.
	AdviceApproved AdviceState = "approved"
	AdviceApplied  AdviceState = "applied"
	// AdviceStale has expired, or no longer fits the cluster. Nothing was written.
	AdviceStale AdviceState = "stale"
	// AdviceFailed was approved, but the scheduler refused a part of it.
	AdviceFailed   AdviceState = "failed"
	AdviceRejected AdviceState = "rejected"
)

// Why advice cannot be decided.
var (
	ErrNoAdvice = errors.New("no such advice")
	// ErrNotOpen comes with what became of it.
	ErrNotOpen = errors.New("it is no longer open")
)

// Advice is actions that belong together, for a person to approve or reject.
type Advice struct {
	ID    int64       `json:"id"`
	State AdviceState `json:"state"`
	// Detail says why it is stale or has failed.
	Detail string `json:"detail,omitzero"`
	// For is the job that gains.
	For model.JobID `json:"for"`
	// Title says what would be done, and Reason why.
	Title  string `json:"title"`
	Reason string `json:"reason"`
	// Gain is how much less the horizon costs with this piece than without, net of what Losers lose.
	Gain     float64        `json:"gain"`
	Losers   []Loser        `json:"losers,omitzero"`
	Actions  []model.Action `json:"actions"`
	Commands []string       `json:"commands"`
	// Covers is what approval permits from then on, without asking again.
	Covers    []Cover   `json:"covers,omitzero"`
	Made      time.Time `json:"made"`
	Expires   time.Time `json:"expires"`
	DecidedBy string    `json:"decided_by,omitzero"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
}

// Loser is a job that a piece of advice sets back.
type Loser struct {
	// Job is its name in the snapshot.
	Job    string `json:"job"`
	User   string `json:"user,omitzero"`
	Paused bool   `json:"paused,omitzero"`
	// Delay is how much later it ends. It is zero if it then ends past the horizon.
	Delay model.Duration `json:"delay,omitzero"`
	Cost  float64        `json:"cost"`
}

// Cover lets Dayahead keep some levers of a job up to date until its next start.
type Cover struct {
	Job   model.JobID        `json:"job"`
	Kinds []model.ActionKind `json:"kinds"`
	// Pools are where it may be placed, beside its home.
	Pools []string `json:"pools,omitzero"`
}

// OpenAdvice returns the advice that awaits a decision, most gain first.
func (p *Planner) OpenAdvice(ctx context.Context) ([]Advice, error) {
	all, err := decodeAdvice(p.store.LiveAdvice(ctx))
	all = slices.DeleteFunc(all, func(a Advice) bool { return a.State != AdviceOpen })
	slices.SortStableFunc(all, func(a, b Advice) int { return cmp.Compare(b.Gain, a.Gain) })
	return all, err
}

// AllAdvice returns a page of advice in any state, newest first.
func (p *Planner) AllAdvice(ctx context.Context, page Page) ([]Advice, error) {
	all, err := decodeAdvice(p.store.Advice(ctx, page.before(), page.limit()))
	return slices.DeleteFunc(all, func(a Advice) bool { return a.ID <= page.After }), err
}

// Advice returns one piece, or ErrNoAdvice.
func (p *Planner) Advice(ctx context.Context, id int64) (Advice, error) {
	found, err := decodeAdvice(p.store.Advice(ctx, id+1, 1))
	if err != nil {
		return Advice{}, err
	}
	if len(found) == 0 || found[0].ID != id {
		return Advice{}, fmt.Errorf("advice %d: %w", id, ErrNoAdvice)
	}
	return found[0], nil
}

// Approve has the next Step check a piece of advice on fresh state, and carry it out if it still holds.
// It only stores the decision: ask [Planner.Advice] for what came of it.
func (p *Planner) Approve(ctx context.Context, id int64, who string) error {
	return p.decide(ctx, id, who, AdviceApproved)
}

// Reject has the next Step plan without a piece of advice. It is not offered again.
func (p *Planner) Reject(ctx context.Context, id int64, who string) error {
	return p.decide(ctx, id, who, AdviceRejected)
}

func (p *Planner) decide(ctx context.Context, id int64, who string, state AdviceState) error {
	if strings.TrimSpace(who) == "" {
		return fmt.Errorf("advice %d: a decision needs the name of who makes it", id)
	}
	for {
		a, err := p.Advice(ctx, id)
		if err != nil {
			return err
		}
		if a.State != AdviceOpen {
			return fmt.Errorf("advice %d: %w, but %s", id, ErrNotOpen, a.Fate())
		}
		a.State, a.DecidedBy, a.DecidedAt = state, who, time.Now()
		changed, err := p.store.ChangeAdvice(ctx, a.row(true), string(AdviceOpen), store.Request{Kind: requestFitting, Who: who})
		if changed || err != nil {
			return err
		}
	}
}

// Fate says what became of the advice, such as "stale: job 12 has started".
func (a *Advice) Fate() string {
	switch {
	case a.Detail != "":
		return string(a.State) + ": " + a.Detail
	case a.State == AdviceApplied:
		return "applied, as approved by " + a.DecidedBy
	case a.DecidedBy != "":
		return string(a.State) + " by " + a.DecidedBy
	}
	return string(a.State)
}

func (a *Advice) row(live bool) store.Advice {
	document, _ := json.Marshal(a) // Its times are within a horizon of now, and its figures finite.
	return store.Advice{
		ID: a.ID, State: string(a.State), Expires: a.Expires, DecidedBy: a.DecidedBy, DecidedAt: a.DecidedAt,
		Detail: a.Detail, Live: live, Document: document,
	}
}

func decodeAdvice(rows []store.Advice, err error) ([]Advice, error) {
	if err != nil {
		return nil, err
	}
	all := make([]Advice, len(rows))
	for i, row := range rows {
		a := &all[i]
		if err := json.Unmarshal(row.Document, a); err != nil {
			return nil, fmt.Errorf("stored advice %d is damaged: %w", row.ID, err)
		}
		a.ID, a.State, a.Detail, a.Expires, a.DecidedBy, a.DecidedAt = row.ID, AdviceState(row.State), row.Detail, row.Expires, row.DecidedBy, row.DecidedAt
	}
	return all, nil
}
