package web

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"dayahead/model"
	"dayahead/planner"
	"dayahead/web/internal/access"
	"dayahead/web/internal/view"
)

// plan answers with a plan. A caller who is limited to some teams gets only the entries of their jobs.
func (s *Server) plan(r *http.Request, caller access.Reader) (any, error) {
	p, err := s.requestedPlan(r, caller)
	if err != nil {
		return nil, err
	}
	if !caller.Limited {
		return p.plan(), nil
	}
	visible := map[string]bool{}
	for i := range p.Timeline.Jobs {
		visible[p.Timeline.Jobs[i].ID] = caller.Sees(p.Timeline.Jobs[i].Team)
	}
	plan := *p.Cycle.Plan
	plan.Jobs = slices.DeleteFunc(slices.Clone(plan.Jobs), func(e model.Entry) bool { return !visible[e.ID] })
	return plan, nil
}

// snapshot answers with the problem that a plan solves. It names all teams' jobs, so its route is closed to limited
// callers.
func (s *Server) snapshot(r *http.Request, caller access.Reader) (any, error) {
	p, err := s.requestedPlan(r, caller)
	if err != nil {
		return nil, err
	}
	return p.Cycle.Snapshot, nil
}

// timeline answers with the present plan, or a cycle's, laid out on its nodes for the page to draw.
func (s *Server) timeline(r *http.Request, caller access.Reader) (any, error) {
	p, err := s.presentPlan(r, caller)
	if err != nil {
		return nil, err
	}
	if caller.Limited {
		return p.Timeline.For(caller.Sees), nil
	}
	return p.timeline(), nil
}

func (s *Server) summary(r *http.Request, caller access.Reader) (any, error) {
	p, err := s.requestedPlan(r, caller)
	if err != nil {
		return nil, err
	}
	return summaryFor(caller, p.Summary), nil
}

// score answers with a plan's cost and prices, and how it differs from the plan before.
func (s *Server) score(r *http.Request, caller access.Reader) (any, error) {
	p, err := s.requestedPlan(r, caller)
	if err != nil {
		return nil, err
	}
	previous, err := s.planBefore(r.Context(), p.Cycle.ID)
	if err != nil {
		return nil, err
	}
	score := view.NewScore(p.Plan, previous)
	score.Summary = summaryFor(caller, score.Summary)
	if score.Previous != nil {
		*score.Previous = summaryFor(caller, *score.Previous)
	}
	score.Changes = slices.DeleteFunc(score.Changes, func(c view.Change) bool { return !caller.Sees(c.Team) })
	return score, nil
}

// planBefore returns the last plan before the cycle with an id, or nil if the store keeps none.
func (s *Server) planBefore(ctx context.Context, id int64) (*view.Plan, error) {
	const allCycles = 0
	// Look among the recent cycles first, and list all only if none of those will do.
	for _, limit := range []int{recentCycles, allCycles} {
		cycles, err := s.options.Planner.Cycles(ctx, limit)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(cycles, func(c planner.Summary) bool { return c.Planned && c.ID < id })
		if i < 0 {
			continue
		}
		before, err := s.storedPlan(ctx, cycles[i].ID)
		// storedPlan gives an httpError if the store has dropped the cycle meanwhile, or holds no plan for it.
		if _, gone := errors.AsType[httpError](err); gone {
			break
		}
		if err != nil {
			return nil, err
		}
		return before.Plan, nil
	}
	return nil, nil
}

// cycles lists the latest cycles, including those that made no plan.
func (s *Server) cycles(r *http.Request, caller access.Reader) (any, error) {
	limit, err := intParam(r, "limit", defaultLimit, maxLimit)
	if err != nil {
		return nil, err
	}
	cycles, err := s.options.Planner.Cycles(r.Context(), int(limit))
	for i := range cycles {
		cycles[i].Errors, cycles[i].Warnings = messagesFor(caller, cycles[i].Errors, cycles[i].Warnings)
	}
	return cycles, err
}
