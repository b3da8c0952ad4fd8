package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"net/http"
	"time"

	"dayahead/planner"
	"dayahead/web/internal/access"
)

// overdue is how long after it was due a plan may take before the one on show counts as stale.
const overdue = 5 * time.Minute

// inbox is what the store holds beside cycles.
type inbox struct {
	open  []planner.Advice
	halt  *planner.Halt
	harms harmLog
	// revision changes with the recent advice and the journal.
	revision uint32
	err      error
}

func (s *Server) readInbox(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	open, badOpen := s.options.Planner.OpenAdvice(ctx)
	recent, badRecent := s.options.Planner.AllAdvice(ctx, planner.Page{Limit: 50})
	writes, badWrites := s.options.Planner.Journal(ctx, planner.Page{Limit: 20})
	halt, badHalt := s.options.Planner.Halted(ctx)
	harms, badHarms := s.readHarms(ctx, s.inbox.Load().harms)
	digest := fnv.New32a()
	for _, a := range append(recent, open...) {
		fmt.Fprint(digest, a.ID, a.State)
	}
	for _, w := range writes {
		fmt.Fprint(digest, w.ID, w.Outcome, w.InForce)
	}
	s.inbox.Store(&inbox{open, halt, harms, digest.Sum32(), errors.Join(badOpen, badRecent, badWrites, badHalt, badHarms)})
}

// overview is what a page needs to know whether it is up to date.
type overview struct {
	Mode      planner.Mode  `json:"mode"`
	Fictional bool          `json:"fictional"`
	Reader    access.Reader `json:"reader"`
	// Now is the planner's clock, to the minute.
	Now     time.Time `json:"now"`
	Cycle   int64     `json:"cycle,omitzero"`
	Planned time.Time `json:"planned,omitzero"`
	Stale   bool      `json:"stale,omitzero"`
	Failure string    `json:"failure,omitzero"`
	// Leader says that this replica plans and steers.
	Leader bool `json:"leader"`
	// StoreDown says that advice and the journal cannot be read.
	StoreDown  bool          `json:"store_down,omitzero"`
	Halt       *planner.Halt `json:"halt,omitzero"`
	OpenAdvice int           `json:"open_advice"`
	Revision   uint32        `json:"revision"`
}

func (s *Server) overviewFor(reader access.Reader) overview {
	status, now, inbox := s.options.Status(), s.options.Now(), s.inbox.Load()
	o := overview{
		Mode: s.options.Mode, Fictional: s.options.Fictional, Reader: reader, Now: now.UTC().Truncate(time.Minute),
		Leader:    status.Role == Leader,
		Stale:     !status.Next.IsZero() && now.Sub(status.Next) > overdue,
		StoreDown: inbox.err != nil, Halt: inbox.halt, OpenAdvice: len(inbox.open), Revision: inbox.revision,
	}
	if status.Cycle != nil {
		o.Cycle, o.Planned = status.Cycle.ID, status.Cycle.At
	}
	if status.Failure != nil {
		o.Failure = causeFor(reader, status.Failure)
	}
	return o
}

func (s *Server) status(_ *http.Request, reader access.Reader) (any, error) {
	return s.overviewFor(reader), nil
}

// updates sends the status as server-sent events: at once, and whenever it changes, which its clock does each minute.
func (s *Server) updates(w http.ResponseWriter, r *http.Request, reader access.Reader) {
	if !s.streams.TryAcquire(1) {
		s.fail(w, r, refusal{http.StatusTooManyRequests, "too many pages are open; close some"})
		return
	}
	defer s.streams.Release(1)
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	if r.Method == http.MethodHead {
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	control := http.NewResponseController(w)
	var sent []byte
	repeat(ctx, 250*time.Millisecond, func(context.Context) {
		event := encode(s.overviewFor(reader)).plain
		if bytes.Equal(event, sent) {
			return
		}
		sent = event
		_ = control.SetWriteDeadline(time.Now().Add(2 * time.Minute))
		if _, err := fmt.Fprintf(w, "data: %s\n\n", event); err != nil || control.Flush() != nil {
			cancel()
		}
	})
}

// ready needs no sign-in, so it gives no detail.
func (s *Server) ready(w http.ResponseWriter, _ *http.Request) {
	switch o := s.overviewFor(access.Reader{}); {
	case o.Failure != "":
		http.Error(w, "the last cycle made no plan", http.StatusServiceUnavailable)
	case o.Planned.IsZero():
		http.Error(w, errNoPlan.text, http.StatusServiceUnavailable)
	case o.Stale:
		http.Error(w, "the plan is stale", http.StatusServiceUnavailable)
	case o.StoreDown:
		http.Error(w, "the store cannot be read", http.StatusServiceUnavailable)
	case o.Leader:
		_, _ = w.Write([]byte("ok: leader\n"))
	default:
		_, _ = w.Write([]byte("ok: follower\n"))
	}
}
