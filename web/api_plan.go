package web

import (
	"errors"
	"net/http"
	"slices"

	"dayahead/model"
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
	cycles, err := s.Planner.Cycles(r.Context(), 0)
	if err != nil {
		return nil, err
	}
	var previous *view.Plan
	for _, c := range cycles {
		if c.Planned && c.ID < p.Cycle.ID {
			before, err := s.stored(r.Context(), c.ID)
			if _, gone := errors.AsType[refusal](err); err != nil && !gone {
				return nil, err
			} else if !gone {
				previous = before.Plan
			}
			break
		}
	}
	score := view.NewScore(p.Plan, previous)
	score.Summary = summaryFor(reader, score.Summary)
	if score.Previous != nil {
		*score.Previous = summaryFor(reader, *score.Previous)
	}
	score.Changes = slices.DeleteFunc(score.Changes, func(c view.Change) bool { return !reader.Sees(c.Team) })
	return score, nil
}

func (s *Server) cycles(r *http.Request, reader access.Reader) (any, error) {
	limit, err := numberIn(r, "limit", 100, 1000)
	if err != nil {
		return nil, err
	}
	cycles, err := s.Planner.Cycles(r.Context(), int(limit))
	for i := range cycles {
		cycles[i].Errors, cycles[i].Warnings = notesFor(reader, cycles[i].Errors, cycles[i].Warnings)
	}
	return cycles, err
}
