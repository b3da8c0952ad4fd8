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

func (s *Server) plan(r *http.Request, reader access.Reader) (any, error) {
	p, err := s.asked(r, reader)
	if err != nil {
		return nil, err
	}
	if !reader.Limited {
		return p.plan(), nil
	}
	seen := map[string]bool{}
	for i := range p.Timeline.Jobs {
		seen[p.Timeline.Jobs[i].ID] = reader.Sees(p.Timeline.Jobs[i].Team)
	}
	plan := *p.Cycle.Plan
	plan.Jobs = slices.DeleteFunc(slices.Clone(plan.Jobs), func(e model.Entry) bool { return !seen[e.ID] })
	return plan, nil
}

func (s *Server) snapshot(r *http.Request, reader access.Reader) (any, error) {
	p, err := s.asked(r, reader)
	if err != nil {
		return nil, err
	}
	return p.Cycle.Snapshot, nil
}

func (s *Server) timeline(r *http.Request, reader access.Reader) (any, error) {
	p, err := s.asked(r, reader)
	if err != nil {
		return nil, err
	}
	if reader.Limited {
		return p.Timeline.For(reader.Sees), nil
	}
	return p.timeline(), nil
}

func (s *Server) summary(r *http.Request, reader access.Reader) (any, error) {
	p, err := s.asked(r, reader)
	if err != nil {
		return nil, err
	}
	return summaryFor(reader, p.Summary), nil
}

func summaryFor(reader access.Reader, summary view.Summary) view.Summary {
	summary.Errors, summary.Warnings = notesFor(reader, summary.Errors, summary.Warnings)
	return summary
}

// withheld stands for a cause that may name other teams' jobs.
const withheld = "an operator can see the cause"

func causeFor(reader access.Reader, err error) string {
	if reader.Limited {
		return withheld
	}
	return err.Error()
}

func notesFor(reader access.Reader, faults, warnings []string) ([]string, []string) {
	if !reader.Limited {
		return faults, warnings
	}
	return slices.Repeat([]string{withheld}, min(1, len(faults))), nil
}

func (s *Server) score(r *http.Request, reader access.Reader) (any, error) {
	p, err := s.asked(r, reader)
	if err != nil {
		return nil, err
	}
	previous, err := s.planBefore(r.Context(), p.Cycle.ID)
	if err != nil {
		return nil, err
	}
	score := view.NewScore(p.Plan, previous)
	score.Summary = summaryFor(reader, score.Summary)
	if score.Previous != nil {
		*score.Previous = summaryFor(reader, *score.Previous)
	}
	score.Changes = slices.DeleteFunc(score.Changes, func(c view.Change) bool { return !reader.Sees(c.Team) })
	return score, nil
}

// planBefore returns nil if no earlier plan is kept. It is nearly always among the last few cycles.
func (s *Server) planBefore(ctx context.Context, id int64) (*view.Plan, error) {
	const few, all = 16, 0
	for _, limit := range [...]int{few, all} {
		cycles, err := s.options.Planner.Cycles(ctx, limit)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(cycles, func(c planner.Summary) bool { return c.Planned && c.ID < id })
		if i < 0 {
			continue
		}
		before, err := s.stored(ctx, cycles[i].ID)
		if _, gone := errors.AsType[refusal](err); gone {
			break
		}
		if err != nil {
			return nil, err
		}
		return before.Plan, nil
	}
	return nil, nil
}

func (s *Server) cycles(r *http.Request, reader access.Reader) (any, error) {
	limit, err := numberIn(r, "limit", 100, 1000)
	if err != nil {
		return nil, err
	}
	cycles, err := s.options.Planner.Cycles(r.Context(), int(limit))
	for i := range cycles {
		cycles[i].Errors, cycles[i].Warnings = notesFor(reader, cycles[i].Errors, cycles[i].Warnings)
	}
	return cycles, err
}
