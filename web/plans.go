package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"dayahead/planner"
	"dayahead/web/internal/access"
	"dayahead/web/internal/view"
)

// cachedPlan is a cycle's plan with the documents derived from it.
type cachedPlan struct {
	*view.Plan
	// plan and timeline return the two largest answers as JSON. Each is encoded once, for all callers who see every team.
	plan, timeline func() encoded
}

func newCachedPlan(p *view.Plan) *cachedPlan {
	return &cachedPlan{
		Plan:     p,
		plan:     sync.OnceValue(func() encoded { return encode(p.Cycle.Plan) }),
		timeline: sync.OnceValue(func() encoded { return encode(p.Timeline) }),
	}
}

// planCache keeps the plans of the last few cycles that were requested. It is safe for concurrent use.
type planCache struct {
	mu sync.Mutex
	// entries has the most recently used first.
	entries []cacheEntry
	// standing is the present plan. It has its cycle's ID, so it is kept apart from the entries.
	standing cacheEntry
}

type cacheEntry struct {
	cycle *planner.Cycle
	// plan derives the documents at its first call, which is made outside the cache's lock.
	plan func() *cachedPlan
}

// get returns the plan of a cycle that has one, and drops the least recently used if the cache is full.
func (c *planCache) get(cycle *planner.Cycle) *cachedPlan {
	// Build the list anew with this cycle first. If the cycle is cached, its old entry replaces the fresh one.
	entries := []cacheEntry{{cycle, sync.OnceValue(func() *cachedPlan { return newCachedPlan(view.NewPlan(cycle)) })}}
	c.mu.Lock()
	for _, other := range c.entries {
		if other.cycle == cycle {
			entries[0] = other
		} else if len(entries) < cachedPlans {
			entries = append(entries, other)
		}
	}
	c.entries = entries
	c.mu.Unlock()
	return entries[0].plan()
}

// getStanding returns the present plan of a status that has a Standing.
func (c *planCache) getStanding(status Status) *cachedPlan {
	c.mu.Lock()
	if c.standing.cycle != status.Standing {
		derive := func() *cachedPlan { return newCachedPlan(view.NewStandingPlan(status.Cycle, status.Standing)) }
		c.standing = cacheEntry{status.Standing, sync.OnceValue(derive)}
	}
	entry := c.standing
	c.mu.Unlock()
	return entry.plan()
}

// find returns the cached cycle with an id, or nil.
func (c *planCache) find(id int64) *planner.Cycle {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range c.entries {
		if entry.cycle.ID == id {
			return entry.cycle
		}
	}
	return nil
}

// requestedPlan returns the plan of the cycle that the query parameter cycle names, or else that of the latest cycle
// with a plan.
func (s *Server) requestedPlan(r *http.Request, caller access.Reader) (*cachedPlan, error) {
	id, err := intParam(r, "cycle", 0, maxID) // It is 0 if the query names no cycle.
	if err != nil {
		return nil, err
	}
	status := s.options.Status()
	switch {
	case id != 0 && (status.Cycle == nil || status.Cycle.ID != id):
		return s.storedPlan(r.Context(), id)
	case status.Cycle != nil:
		return s.plans.get(status.Cycle), nil
	case status.Failure != nil:
		return nil, httpError{http.StatusServiceUnavailable, "no plan could be made: " + causeFor(caller, status.Failure)}
	}
	return nil, errNoPlan
}

// presentPlan is requestedPlan, but without a cycle in the query it includes the replans and forecasts since the last cycle.
func (s *Server) presentPlan(r *http.Request, caller access.Reader) (*cachedPlan, error) {
	if status := s.options.Status(); status.hasNewerPlan() && r.URL.Query().Get("cycle") == "" {
		return s.plans.getStanding(status), nil
	}
	return s.requestedPlan(r, caller)
}

var errNoPlan = httpError{http.StatusServiceUnavailable, "the first plan is being made"}

// storedPlan returns the plan of an earlier cycle, from the cache or else from the store.
func (s *Server) storedPlan(ctx context.Context, id int64) (*cachedPlan, error) {
	if cycle := s.plans.find(id); cycle != nil {
		return s.plans.get(cycle), nil
	}
	if err := s.cycleLoadLimit.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.cycleLoadLimit.Release(1)
	cycle, err := s.options.Planner.Cycle(ctx, id)
	switch {
	case errors.Is(err, planner.ErrNoCycle):
		return nil, httpError{http.StatusNotFound, fmt.Sprintf("cycle %d is not kept; the score page lists those that are", id)}
	case err != nil:
		return nil, err
	case cycle.Plan == nil || cycle.Snapshot == nil:
		return nil, httpError{http.StatusNotFound, fmt.Sprintf("cycle %d made no plan; open another", id)}
	}
	return s.plans.get(cycle), nil
}
