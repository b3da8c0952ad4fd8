package slurm

import (
	"context"
	"time"

	"dayahead/adapters/internal/skew"
)

// checkClock fails for a steered cluster whose clock is not this machine's. slurmrestd does not tell the
// time, so the writer's tools are asked. If they fail, so does any write.
func (r *Reader) checkClock(ctx context.Context, src source) error {
	if r.writer.Load() == nil {
		return nil
	}
	if r.server != nil {
		src, _, _ = connectTools(ctx, r.options)
	}
	first, ok := src.(*tools)
	if !ok || skew.Check(first.ahead) == nil {
		return nil
	}
	// Slurm does not promise that the time which it shows is the present. One that stands still is no clock.
	if err := sleep(ctx, time.Second); err != nil {
		return err
	}
	src, _, err := connectTools(ctx, r.options)
	if second, ok := src.(*tools); ok && !second.shown.Equal(first.shown) {
		return skew.Check(second.ahead)
	}
	return err
}
