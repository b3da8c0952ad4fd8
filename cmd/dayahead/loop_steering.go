package main

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"dayahead/planner"
)

// steeringLog tells the log of each write, each case of harm and each new piece of advice, and of trouble when it begins.
type steeringLog struct {
	planner *planner.Planner
	log     *slog.Logger
	// write and advice are the last that were told.
	write, advice int64
	trouble, halt string
}

func newSteeringLog(ctx context.Context, p *planner.Planner, log *slog.Logger) steeringLog {
	s := steeringLog{planner: p, log: log}
	if last, _ := p.Journal(ctx, planner.Page{Limit: 1}); len(last) > 0 {
		s.write = last[0].ID
	}
	return s
}

// tell passes over a store that cannot be read, of which the step's own failure tells.
func (s *steeringLog) tell(ctx context.Context, failure error) {
	if was := s.trouble; failure == nil {
		s.trouble = ""
	} else if s.trouble = failure.Error(); s.trouble != was {
		s.log.Error("the step failed in part", "cause", failure)
	}
	if halt, err := s.planner.Halted(ctx); err == nil && describeHalt(halt) != s.halt {
		if s.halt = describeHalt(halt); halt != nil {
			s.log.Warn(s.halt)
		} else {
			s.log.Info("steering is resumed")
		}
	}
	writes, _ := s.planner.Journal(ctx, planner.Page{After: s.write, Limit: math.MaxInt32})
	for _, w := range slices.Backward(writes) {
		s.write = w.ID
		if w.Outcome == planner.WriteHarm {
			s.log.Error("harm", "kind", w.Field, "cluster", w.Job.Cluster, "job", w.Job.ID, "action", w.Kind, "what", w.Reason, "detail", w.Detail)
			continue
		}
		level := slog.LevelInfo
		if w.Outcome != planner.WriteDone {
			level = slog.LevelWarn
		}
		s.log.Log(ctx, level, "write", "outcome", w.Outcome, "cluster", w.Job.Cluster, "job", w.Job.ID, "action", w.Kind, "field", w.Field,
			"old", w.Old, "new", w.New, "reason", w.Reason, "for", w.For, "approved_by", w.ApprovedBy, "detail", w.Detail)
	}
	open, _ := s.planner.OpenAdvice(ctx)
	told := s.advice
	for _, a := range open {
		if s.advice = max(s.advice, a.ID); a.ID > told {
			s.log.Info("advice", "id", a.ID, "title", a.Title, "gain", a.Gain, "expires", a.Expires)
		}
	}
}

func describeHalt(halt *planner.Halt) string {
	if halt == nil {
		return ""
	}
	return fmt.Sprintf("steering is halted since the undo by %s at %s; dayahead undo --resume ends that", halt.By, halt.At.Format(time.RFC3339))
}
