package slurm

import (
	"context"
	"time"

	"dayahead/adapters/internal/skew"
)

// checkClock fails if the cluster's clock differs too much from this machine's. Only Slurm's command-line tools tell
// the time. So if src is slurmrestd or nil, checkClock connects to the tools. A failure to connect is no error, since
// without the tools no write can be made either.
func checkClock(ctx context.Context, o Options, src source) error {
	if _, ok := src.(*tools); !ok {
		src, _, _ = connectTools(ctx, o)
	}
	first, ok := src.(*tools)
	if !ok || skew.Check(first.clockAhead) == nil {
		return nil
	}
	// The clock seems wrong. But Slurm does not promise that the time which it shows is the present. So the time is
	// read again, and counts only if it has advanced.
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
	err := checkClock(ctx, w.reader.options, nil) // With no source, it reads the cluster's time afresh.
	if err == nil {
		w.clocksAgreedAt = now
	}
	return err
}
