package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"

	"dayahead/planner"
	"dayahead/web/internal/access"
)

// why says when a job will start, and why it waits.
func (s *Server) why(r *http.Request, caller access.Reader) (any, error) {
	id := chi.URLParam(r, "id")
	if r.URL.RawPath != "" { // The router then leaves the escapes in, as for the slash of "cluster/4711".
		id, _ = url.PathUnescape(id)
	}
	return s.explain(r.Context(), caller, id)
}

// explain returns the planner's explanation of a job. A caller who may not see the job gets the same error as for one
// that does not exist.
func (s *Server) explain(ctx context.Context, caller access.Reader, id string) (*planner.Explanation, error) {
	if err := s.whyLimit.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.whyLimit.Release(1)
	e, err := s.options.Planner.Why(ctx, id)
	isHidden := func() bool {
		return caller.Limited && (errors.Is(err, planner.ErrNoJob) || err == nil && !caller.Sees(e.Team))
	}
	if !isHidden() {
		return e, err
	}
	ownID, err := s.ownJobID(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	e, err = s.options.Planner.Why(ctx, ownID)
	if isHidden() {
		return nil, notOwnJob(id)
	}
	return e, err
}

// whatIf tries a change on the latest plan. A caller who is limited to some teams may ask only about their jobs, and
// learns how other jobs are affected but not whose they are.
func (s *Server) whatIf(r *http.Request, caller access.Reader) (any, error) {
	var q planner.Question
	if err := json.UnmarshalRead(r.Body, &q, json.RejectUnknownMembers(true)); err != nil {
		return nil, httpError{http.StatusBadRequest, "the body is not a question: " + describeJSONError(err)}
	}
	if !s.whatIfLimit.TryAcquire(1) {
		return nil, httpError{http.StatusTooManyRequests, fmt.Sprintf("%d other questions are being answered; try again in a moment", maxWhatIfs)}
	}
	defer s.whatIfLimit.Release(1)
	ctx, cancel := context.WithTimeout(r.Context(), whatIfTimeout)
	defer cancel()
	if q.Submit != nil && q.Submit.Account != "" && !caller.Sees(q.Submit.Account) {
		return nil, httpError{http.StatusForbidden, fmt.Sprintf("%q is not among your teams; ask for a job of one of them", q.Submit.Account)}
	}
	// A limited caller may change the deadlines only of their own jobs. explain fails for any other.
	if caller.Limited {
		byID := map[string]time.Time{}
		for name, deadline := range q.Deadlines {
			own, err := s.explain(ctx, caller, name)
			if err != nil {
				return nil, err
			}
			byID[own.ID] = deadline
		}
		q.Deadlines = byID
	}
	answer, err := s.options.Planner.WhatIf(ctx, q)
	if err != nil {
		return nil, err
	}
	for i, e := range answer.Affected {
		if !caller.Sees(e.Team) {
			// Keep the effect, but drop the job's id and team, and the reasons, which may name its limits and queues.
			e.Before.Reason, e.After.Reason = "", ""
			answer.Affected[i] = planner.Effect{Lost: e.Lost, Before: e.Before, After: e.After, Delay: e.Delay, Stuck: e.Stuck}
		}
	}
	return answer, nil
}

// describeJSONError says where and how a JSON body is wrong, without the names of Go's types.
func describeJSONError(err error) string {
	if fault, ok := errors.AsType[*json.SemanticError](err); ok {
		cause := cmp.Or(fault.Err, errors.New("the value is of the wrong kind"))
		return fmt.Sprintf("%s: %v", cmp.Or(string(fault.JSONPointer), "/"), cause)
	}
	return err.Error()
}
