package advice

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/planner/internal/journal"
	"dayahead/planner/internal/store"
)

// Why advice cannot be decided.
var (
	ErrNoAdvice = errors.New("no such advice")
	// ErrNotOpen is wrapped in an error that says what became of the advice.
	ErrNotOpen = errors.New("it is no longer open")
)

// ListOpen returns the advice that awaits a decision, most gain first.
func ListOpen(ctx context.Context, s *store.Store) ([]Advice, error) {
	all, err := decode(s.LiveAdvice(ctx))
	all = slices.DeleteFunc(all, func(a Advice) bool { return a.State != Open })
	slices.SortStableFunc(all, func(a, b Advice) int { return cmp.Compare(b.Gain, a.Gain) })
	return all, err
}

// List returns a page of advice in any state, newest first.
func List(ctx context.Context, s *store.Store, page journal.Page) ([]Advice, error) {
	all, err := decode(s.Advice(ctx, journal.Before(page), journal.Limit(page)))
	return slices.DeleteFunc(all, func(a Advice) bool { return a.ID <= page.After }), err
}

// Get returns one piece, or ErrNoAdvice.
func Get(ctx context.Context, s *store.Store, id int64) (Advice, error) {
	// Ask for the one newest row with an ID below id+1.
	found, err := decode(s.Advice(ctx, id+1, 1))
	if err != nil {
		return Advice{}, err
	}
	if len(found) == 0 || found[0].ID != id {
		return Advice{}, fmt.Errorf("advice %d: %w", id, ErrNoAdvice)
	}
	return found[0], nil
}

// Decide stores a decision on open advice, together with a request that wakes the leader.
// If the advice changes between the read and the write, Decide reads it again.
func Decide(ctx context.Context, s *store.Store, id int64, state State, request store.Request) error {
	who := request.Who
	if strings.TrimSpace(who) == "" {
		return fmt.Errorf("advice %d: a decision needs the name of who makes it", id)
	}
	for {
		a, err := Get(ctx, s, id)
		if err != nil {
			return err
		}
		if a.State != Open {
			return fmt.Errorf("advice %d: %w, but %s", id, ErrNotOpen, a.Fate())
		}
		a.State, a.DecidedBy, a.DecidedAt = state, who, time.Now()
		changed, err := s.ChangeAdvice(ctx, a.toRow(true /* live */), string(Open), request)
		if changed || err != nil {
			return err
		}
	}
}

// toRow returns the advice as the store keeps it. live says whether later steps still need it.
func (a *Advice) toRow(live bool) store.Advice {
	document, _ := json.Marshal(a) // Its times are within a horizon of now, and its figures finite.
	return store.Advice{
		ID: a.ID, State: string(a.State), Expires: a.Expires, DecidedBy: a.DecidedBy, DecidedAt: a.DecidedAt,
		Detail: a.Detail, Live: live, Document: document,
	}
}

// decode turns the result of a query into advice. The row's columns override the same fields of its document.
func decode(rows []store.Advice, err error) ([]Advice, error) {
	if err != nil {
		return nil, err
	}
	all := make([]Advice, len(rows))
	for i, row := range rows {
		a := &all[i]
		if err := json.Unmarshal(row.Document, a); err != nil {
			return nil, fmt.Errorf("stored advice %d is damaged: %w", row.ID, err)
		}
		a.ID, a.Expires = row.ID, row.Expires
		a.State, a.Detail = State(row.State), row.Detail
		a.DecidedBy, a.DecidedAt = row.DecidedBy, row.DecidedAt
	}
	return all, nil
}
