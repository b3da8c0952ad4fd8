package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"

	"dayahead/planner"
	"dayahead/web/internal/access"
)

func pageIn(r *http.Request) (planner.Page, error) {
	before, badBefore := numberIn(r, "before", 0, 1<<62)
	limit, badLimit := numberIn(r, "limit", 100, 1000)
	return planner.Page{Before: before, Limit: int(limit)}, cmp.Or(badBefore, badLimit)
}

func (s *Server) advice(r *http.Request, _ access.Reader) (any, error) {
	page, err := pageIn(r)
	if err != nil {
		return nil, err
	}
	switch show := r.URL.Query().Get("show"); show {
	case "", "open":
		return s.options.Planner.OpenAdvice(r.Context())
	case "all":
		return s.options.Planner.AllAdvice(r.Context(), page)
	default:
		return nil, refusal{http.StatusBadRequest, fmt.Sprintf("show is %q; give open or all", show)}
	}
}

func adviceIn(r *http.Request) (int64, error) {
	id, err := strconv.ParseInt(chi.URLParam(r, "id"), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("advice %q: %w", chi.URLParam(r, "id"), planner.ErrNoAdvice)
	}
	return id, nil
}

func (s *Server) oneAdvice(r *http.Request, _ access.Reader) (any, error) {
	id, err := adviceIn(r)
	if err != nil {
		return nil, err
	}
	return s.options.Planner.Advice(r.Context(), id)
}

func (s *Server) decide(decision string, store func(ctx context.Context, id int64, who string) error) endpoint {
	return func(r *http.Request, reader access.Reader) (any, error) {
		id, err := adviceIn(r)
		if err == nil {
			err = store(r.Context(), id, reader.Name)
		}
		if err != nil {
			return nil, err
		}
		s.options.Log.Info("advice was decided", "advice", id, "decision", decision, "by", reader.Name)
		return s.options.Planner.Advice(r.Context(), id)
	}
}

func (s *Server) journal(r *http.Request, _ access.Reader) (any, error) {
	page, err := pageIn(r)
	if err != nil {
		return nil, err
	}
	return s.options.Planner.Journal(r.Context(), page)
}

func (s *Server) replan(r *http.Request, reader access.Reader) (any, error) {
	if err := s.options.Planner.Replan(r.Context(), reader.Name); err != nil {
		return nil, err
	}
	s.options.Log.Info("a new plan was asked for", "by", reader.Name)
	return s.status(r, reader)
}
