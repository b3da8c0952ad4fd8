package web

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"

	"dayahead/planner"
	"dayahead/web/internal/access"
)

// advice lists the advice that awaits a decision, or with show=all a page of advice in any state.
func (s *Server) advice(r *http.Request, _ access.Reader) (any, error) {
	page, err := pageParams(r)
	if err != nil {
		return nil, err
	}
	switch show := r.URL.Query().Get("show"); show {
	case "", "open":
		return s.options.Planner.OpenAdvice(r.Context())
	case "all":
		return s.options.Planner.AllAdvice(r.Context(), page)
	default:
		return nil, httpError{http.StatusBadRequest, fmt.Sprintf("show is %q; give open or all", show)}
	}
}

// adviceID reads the id in the request's path. One that is not a number is reported as advice that does not exist.
func adviceID(r *http.Request) (int64, error) {
	id, err := strconv.ParseInt(chi.URLParam(r, "id"), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("advice %q: %w", chi.URLParam(r, "id"), planner.ErrNoAdvice)
	}
	return id, nil
}

func (s *Server) oneAdvice(r *http.Request, _ access.Reader) (any, error) {
	id, err := adviceID(r)
	if err != nil {
		return nil, err
	}
	return s.options.Planner.Advice(r.Context(), id)
}

// decide returns the endpoint that records a decision by calling record, and answers with the advice as it then stands.
// decision is the word for the log.
func (s *Server) decide(decision string, record func(ctx context.Context, id int64, who string) error) endpoint {
	return func(r *http.Request, caller access.Reader) (any, error) {
		id, err := adviceID(r)
		if err == nil {
			err = record(r.Context(), id, caller.Name)
		}
		if err != nil {
			return nil, err
		}
		s.options.Log.Info("advice was decided", "advice", id, "decision", decision, "by", caller.Name)
		return s.options.Planner.Advice(r.Context(), id)
	}
}

// journal lists a page of Dayahead's writes to the schedulers.
func (s *Server) journal(r *http.Request, _ access.Reader) (any, error) {
	page, err := pageParams(r)
	if err != nil {
		return nil, err
	}
	return s.options.Planner.Journal(r.Context(), page)
}

// replan asks the planner for a new cycle, and answers with the status without waiting for it.
func (s *Server) replan(r *http.Request, caller access.Reader) (any, error) {
	if err := s.options.Planner.Replan(r.Context(), caller.Name); err != nil {
		return nil, err
	}
	s.options.Log.Info("a new plan was asked for", "by", caller.Name)
	return s.status(r, caller)
}
