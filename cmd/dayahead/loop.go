package main

import (
	"context"
	"log/slog"
	"math"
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
	var status web.Status
	if stored, err := p.LatestPlanned(ctx); err == nil && stored.Snapshot != nil && stored.Plan != nil {
		status = web.Status{Cycle: stored, Next: stored.At}
	}
	return &loop{planner: p, log: log, board: newBoard(status), steering: newSteeringLog(ctx, p, log)}
}

// run ends only with its context. A failed cycle is told, and the next is tried on schedule.
func (l *loop) run(ctx context.Context) error {
	for {
		next, failure := l.planner.Step(ctx, time.Now())
		if ctx.Err() != nil {
			return nil //nolint:nilerr // A shutdown is no failure.
		}
		if cycle, err := l.planner.Latest(ctx); err == nil && cycle != l.last {
			l.tell(cycle, failure, l.planner.NextCycle())
			l.last = cycle
			l.review(ctx, cycle.At)
			if !cycle.Planned {
				failure = nil // It has been told.
			}
		}
		l.steering.tell(ctx, failure)
		if !l.await(ctx, next) {
			return nil
		}
	}
}

// await returns at a time, or sooner for a request or a decision, which may come from another process.
// It is false once the context has ended. It goes by the clock, which timers do not follow when it is set.
func (l *loop) await(ctx context.Context, next time.Time) bool {
	const poll = 500 * time.Millisecond
	for range time.Minute / poll {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(min(time.Until(next), poll)):
		}
		if asked, _ := l.planner.Asked(ctx); asked || !time.Now().Before(next) {
			break
		}
	}
	return true
}

func (l *loop) tell(cycle *planner.Cycle, failure error, next time.Time) {
	status := web.Status{Cycle: l.board.Status().Cycle, Next: next}
	if !cycle.Planned {
		status.Failure = failure
		l.board.post(status)
		l.log.Error("the cycle made no plan; dayahead doctor checks each cluster and the store", "cause", failure, "next", next)
		return
	}
	status.Cycle = cycle
	if failure != nil {
		what := "This plan could not be stored: "
		if cycle.ID != 0 {
			what = "This plan could not be stored in full, or steered by: "
		}
		noted := *cycle
		noted.Warnings = append([]string{what + failure.Error()}, cycle.Warnings...)
		status.Cycle = &noted
	}
	l.board.post(status)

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
	if now.Sub(l.reviewedAt) < time.Hour {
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
