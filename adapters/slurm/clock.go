package slurm

import (
	"context"
	"time"

	"dayahead/adapters/internal/skew"
)

// checkClock fails if the cluster's clock is not this machine's. slurmrestd does not tell the time, so
// unless the source is the tools, they are asked. If they fail, so does any write.
func checkClock(ctx context.Context, o Options, src source) error {
	if _, ok := src.(*tools); !ok {
		src, _, _ = connectTools(ctx, o)
	}
	first, ok := src.(*tools)
	if !ok || skew.Check(first.ahead) == nil {
		return nil
	}
	// Slurm does not promise that the time which it shows is the present. One that stands still is no clock.
	if err := sleep(ctx, time.Second); err != nil {
		return err
	}
	src, _, err := connectTools(ctx, o)
	if second, ok := src.(*tools); ok && !second.shown.Equal(first.shown) {
		return skew.Check(second.ahead)
	}
	return err
}

// checkClock asks again once this machine's has moved by a minute. It needs the lock.
func (w *Writer) checkClock(ctx context.Context) error {
	now := time.Now().Round(0)
	if now.Sub(w.clocked).Abs() < time.Minute {
		return nil
	}
	err := checkClock(ctx, w.reader.options, nil)
	if err == nil {
		w.clocked = now
	}
	return err
}
