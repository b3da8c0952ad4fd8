package web

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"

	"dayahead/planner"
)

// storeState is what the server last read from the store, apart from cycles.
type storeState struct {
	// open is the advice that awaits a decision.
	open []planner.Advice
	// halt is nil unless steering is halted.
	halt  *planner.Halt
	harms harmLog
	// revision is a hash of the recent advice and writes, by which a page notices a change to them.
	revision uint32
	// err is set if any part could not be read.
	err error
	// fault is set if the store is lost, full or out of reach.
	fault error
}

// pollStore replaces s.storeState with a fresh read.
func (s *Server) pollStore(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	open, errOpen := s.options.Planner.OpenAdvice(ctx)
	recent, errRecent := s.options.Planner.AllAdvice(ctx, planner.Page{Limit: watchedAdvice})
	writes, errWrites := s.options.Planner.Journal(ctx, planner.Page{Limit: watchedWrites})
	halt, errHalt := s.options.Planner.Halted(ctx)
	harms, errHarms := s.readHarms(ctx, s.storeState.Load().harms)
	fault := s.options.Planner.CheckStore(ctx)
	if !errors.Is(ctx.Err(), context.Canceled) {
		s.logStoreFault(fault)
	}
	digest := fnv.New32a()
	for _, a := range append(recent, open...) {
		fmt.Fprint(digest, a.ID, a.State)
	}
	for _, w := range writes {
		fmt.Fprint(digest, w.ID, w.Outcome, w.InForce)
	}
	s.storeState.Store(&storeState{
		open: open, halt: halt, harms: harms, revision: digest.Sum32(), fault: fault,
		err: errors.Join(errOpen, errRecent, errWrites, errHalt, errHarms),
	})
}

// logStoreFault logs when a fault of the store begins, and when it ends. fault is the result of the poll under way.
func (s *Server) logStoreFault(fault error) {
	switch before := s.storeState.Load().fault; {
	case fault != nil && before == nil:
		s.options.Log.Error("the store has a fault", "cause", fault)
	case fault == nil && before != nil:
		s.options.Log.Info("the store works again")
	}
}
