package main

import (
	"context"
	"log/slog"
	"math"
	"runtime/debug"
	"slices"
	"time"

	"dayahead/planner"
	"dayahead/shadow"
	"dayahead/web"
)

// loop gives the planner its clock, and tells the log and the page of each cycle.
type loop struct {
	planner *planner.Planner
	log     *slog.Logger
	board   *board
	// last is the latest cycle that was told, or nil.
	last *planner.Cycle
	// warned are the last plan's warnings, which are not logged again.
	warned     []string
	reviewedAt time.Time
	steering   steeringLog
}

// newLoop shows the stored plan, if there is one, until it has made its own.
func newLoop(ctx context.Context, p *planner.Planner, log *slog.Logger) *loop {
	status := web.Status{Role: web.Lapsed}
	if stored, err := p.LatestPlanned(ctx); err == nil && stored.Snapshot != nil && stored.Plan != nil {
		status.Cycle, status.Next = stored, stored.At
	}
	return &loop{planner: p, log: log, board: newBoard(status), steering: newSteeringLog(ctx, p, log)}
}

// run ends only with its context. A failed cycle is told, and the next is tried on schedule.
func (l *loop) run(ctx context.Context) error {
	for {
		now := time.Now()
		next, failure := l.planner.Step(ctx, now)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // A shutdown is no failure.
		}
		l.report(ctx, failure)
		if !l.await(ctx, now, next) {
			return nil
		}
	}
}

// report tells of a step. A plan that it trips over would otherwise end each replica in turn.
func (l *loop) report(ctx context.Context, failure error) {
	defer func() {
		if cause := recover(); cause != nil {
			l.log.Error("panic, which is a bug in Dayahead", "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	if cycle, err := l.planner.Latest(ctx); err == nil && cycle != l.last {
		l.last = cycle
		l.tell(cycle, failure, l.planner.NextCycle())
		l.review(ctx, cycle.At)
		if !cycle.Planned {
			failure = nil // It has been told.
		}
	}
	l.steering.tell(ctx, failure)
}

// await returns at a time, or sooner for a request or a decision, which may come from another process.
// It is false once the context has ended. It goes by the clock, which timers do not follow when it is set,
// and returns if that is set back to before the last step.
func (l *loop) await(ctx context.Context, last, next time.Time) bool {
	const poll = 500 * time.Millisecond
	for range time.Minute / poll {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(min(time.Until(next), poll)):
		}
		if asked, _ := l.planner.Asked(ctx); asked || !time.Now().Before(next) || time.Now().Round(0).Before(last) {
			break
		}
	}
	return true
}

func (l *loop) tell(cycle *planner.Cycle, failure error, next time.Time) {
	if !cycle.Planned {
		l.board.change(func(s *web.Status) { s.Failure, s.Next = failure, next })
		l.log.Error("the cycle made no plan; dayahead doctor checks each cluster and the store", "cause", failure, "next", next)
		return
	}
	shown := cycle
	if failure != nil {
		what := "This plan could not be stored: "
		if cycle.ID != 0 {
			what = "This plan could not be stored in full, or steered by: "
		}
		noted := *cycle
		noted.Warnings = append([]string{what + failure.Error()}, cycle.Warnings...)
		shown = &noted
	}
	l.board.change(func(s *web.Status) { s.Cycle, s.Failure, s.Next = shown, nil, next })

	for _, text := range cycle.Errors {
		l.log.Error("the cycle is incomplete", "cause", text)
	}
	for _, text := range cycle.Warnings {
		if !slices.Contains(l.warned, text) {
			l.log.Warn(text)
		}
	}
	l.warned = cycle.Warnings
	l.log.Info("planned", "cycle", cycle.ID, "running", cycle.Running, "waiting", cycle.Waiting, "left_alone", cycle.LeftAlone,
		"cost", math.Round(cycle.Cost), "bound", math.Round(cycle.Bound), "next", next)
	logComparison(l.log, shadow.Compare(cycle))
}

// review logs how good the recent plans' starts were. It reads a day of cycles, so it runs at most hourly.
func (l *loop) review(ctx context.Context, now time.Time) {
	if now.Sub(l.reviewedAt).Abs() < time.Hour {
		return
	}
	l.reviewedAt = now
	switch hindsight, err := shadow.Review(ctx, l.planner, now.Add(-reviewed)); {
	case err != nil && ctx.Err() == nil:
		l.log.Warn("earlier plans cannot be held against what happened", "cause", err)
	case len(hindsight.Started) > 0:
		l.log.Info(hindsight.String(), "cycles", hindsight.Cycles)
	}
}
