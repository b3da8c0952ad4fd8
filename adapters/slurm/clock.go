package slurm

import (
	"context"
	"time"

	"dayahead/adapters/internal/skew"
)

// checkClock fails if the cluster's clock differs too much from this machine's. slurmrestd does not tell the time,
// so unless src is the tools, it connects to them. If that fails there is no error, since no write can be made
// either. src may be nil.
func checkClock(ctx context.Context, o Options, src source) error {
	if _, ok := src.(*tools); !ok {
		src, _, _ = connectTools(ctx, o)
	}
	first, ok := src.(*tools)
	if !ok || skew.Check(first.clockAhead) == nil {
		return nil
	}
	// Slurm does not promise that the time which it shows is the present, so the time counts only if it moves.
	if err := sleep(ctx, clockRecheckWait); err != nil {
		return err
	}
	src, _, err := connectTools(ctx, o)
	if second, ok := src.(*tools); ok && !second.controllerTime.Equal(first.controllerTime) {
		return skew.Check(second.clockAhead)
	}
	return err
}

// checkClock compares the clocks, unless they agreed a short while ago. The caller must hold w.mu.
func (w *Writer) checkClock(ctx context.Context) error {
	now := time.Now().Round(0) // Without its monotonic reading, so that a jump of the wall clock counts as time.
	if now.Sub(w.clocksAgreedAt).Abs() < clockCheckInterval {
		return nil
	}
	err := checkClock(ctx, w.reader.options, nil)
	if err == nil {
		w.clocksAgreedAt = now
	}
	return err
}
