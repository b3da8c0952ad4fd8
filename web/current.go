package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"dayahead/planner"
	"dayahead/web/internal/access"
	"dayahead/web/internal/view"
)

// Status is how the cycles are going.
type Status struct {
	// Cycle is the last that made a plan, or nil.
	Cycle *planner.Cycle
	// Failure is why the latest cycle made no plan, or nil if it made one.
	Failure error
	// Next is when a new plan is due, or zero if none is. It stays in the past while that plan is being made.
	Next time.Time
	Role Role
}

// Role is a sidecar's part among its replicas.
type Role int

// The roles. A sidecar on its own is the leader.
const (
	Leader Role = iota
	Follower
	// Lapsed does not lead, and knows of no other that does.
	Lapsed
)

// shown is a plan with its largest answers, each encoded once for all readers who see every team.
type shown struct {
	*view.Plan
	plan, timeline func() encoded
}

// shelf keeps what was derived from the last few cycles that were asked for, the latest first.
type shelf struct {
	mu    sync.Mutex
	items []shelved
}

type shelved struct {
	cycle *planner.Cycle
	get   func() *shown
}

func (s *shelf) of(cycle *planner.Cycle) *shown {
	const kept = 4
	item := shelved{cycle, sync.OnceValue(func() *shown {
		p := view.NewPlan(cycle)
		return &shown{p, sync.OnceValue(func() encoded { return encode(cycle.Plan) }), sync.OnceValue(func() encoded { return encode(p.Timeline) })}
	})}
	s.mu.Lock()
	items := []shelved{item}
	for _, other := range s.items {
		if other.cycle == cycle {
			items[0] = other
		} else if len(items) < kept {
			items = append(items, other)
		}
	}
	s.items = items
	s.mu.Unlock()
	return items[0].get()
}

func (s *shelf) find(id int64) *planner.Cycle {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, item := range s.items {
		if item.cycle.ID == id {
			return item.cycle
		}
	}
	return nil
}

// asked returns the plan of the cycle that the request names, or else the current one.
func (s *Server) asked(r *http.Request, reader access.Reader) (*shown, error) {
	id, err := numberIn(r, "cycle", 0, 1<<62)
	if err != nil {
		return nil, err
	}
	progress := s.options.Status()
	switch {
	case id != 0 && (progress.Cycle == nil || progress.Cycle.ID != id):
		return s.stored(r.Context(), id)
	case progress.Cycle != nil:
		return s.shelf.of(progress.Cycle), nil
	case progress.Failure != nil:
		return nil, refusal{http.StatusServiceUnavailable, "no plan could be made: " + causeFor(reader, progress.Failure)}
	}
	return nil, errNoPlan
}

var errNoPlan = refusal{http.StatusServiceUnavailable, "the first plan is being made"}

func (s *Server) stored(ctx context.Context, id int64) (*shown, error) {
	if cycle := s.shelf.find(id); cycle != nil {
		return s.shelf.of(cycle), nil
	}
	if err := s.decoding.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.decoding.Release(1)
	cycle, err := s.options.Planner.Cycle(ctx, id)
	switch {
	case errors.Is(err, planner.ErrNoCycle):
		return nil, refusal{http.StatusNotFound, fmt.Sprintf("cycle %d is not kept; the score page lists those that are", id)}
	case err != nil:
		return nil, err
	case cycle.Plan == nil || cycle.Snapshot == nil:
		return nil, refusal{http.StatusNotFound, fmt.Sprintf("cycle %d made no plan; open another", id)}
	}
	return s.shelf.of(cycle), nil
}

// numberIn reads a query parameter from 1 to most.
func numberIn(r *http.Request, name string, fallback, most int64) (int64, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 || n > most {
		return 0, refusal{http.StatusBadRequest, fmt.Sprintf("%s is %q; give a whole number from 1 to %d", name, text, most)}
	}
	return n, nil
}
