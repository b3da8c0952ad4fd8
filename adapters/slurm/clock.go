package slurm

import (
	"cmp"
	"context"
	"time"

	"dayahead/adapters/internal/skew"
	"dayahead/adapters/slurm/internal/record"
)

// clockReading is a time that a cluster showed, and how far that was ahead of this machine's. The zero value says
// nothing.
type clockReading struct {
	shown time.Time
	ahead time.Duration
}

// newClockReading is for an answer that has just come. asked is when the request was made.
func newClockReading(asked, shown time.Time) clockReading {
	return clockReading{shown, skew.Between(asked, shown, time.Now())}
}

// confirmed returns how far the cluster's clock is ahead. Slurm does not promise that the time which it shows is the
// present. So one that seems far behind is read again, and counts only if it has advanced.
func (first clockReading) confirmed(ctx context.Context, readAgain func() (clockReading, error)) (time.Duration, error) {
	if first.ahead > 0 || skew.Check(first.ahead) == nil {
		return first.ahead, nil
	}
	if err := sleep(ctx, clockRecheckWait); err != nil {
		return 0, err
	}
	second, err := readAgain()
	if err != nil || second.shown.Equal(first.shown) {
		return 0, err
	}
	return second.ahead, nil
}

// showConfig returns the output of "scontrol show config", and the time in its heading.
func (t *tools) showConfig(ctx context.Context) ([]byte, clockReading, error) {
	asked := time.Now()
	config, err := t.run(ctx, "scontrol", "show", "config")
	return config, newClockReading(asked, record.SettingsTime(string(config))), err
}

// clockAhead implements source, by the heading of the settings.
func (t *tools) clockAhead(ctx context.Context) (time.Duration, error) {
	return t.clock.confirmed(ctx, func() (clockReading, error) {
		_, clock, err := t.showConfig(ctx)
		return clock, err
	})
}

// clockAhead implements source, by the list of partitions that this session has fetched. That has the controller's time
// from 23.11. Failing that, the Date header counts, which only a proxy sends.
func (c *restSession) clockAhead(ctx context.Context) (time.Duration, error) {
	if !c.controllerClock.shown.IsZero() && skew.Check(c.controllerClock.ahead) == nil {
		return c.controllerClock.ahead, nil
	}
	ahead, err := c.controllerClock.confirmed(ctx, func() (clockReading, error) {
		_, err := c.fetch(ctx, record.Partitions)
		return c.controllerClock, err
	})
	return cmp.Or(ahead, c.serverClock.ahead), err
}

// clockWarnings warns if the clock of a cluster that was just read differs too much from this machine's. If the source
// tells no time, a job that was submitted in the future still shows that the clock is ahead.
func clockWarnings(ctx context.Context, src source, jobs []record.Job) []string {
	ahead, _ := src.clockAhead(ctx) // After a failure the next read tries again.
	if warnings := skew.Warnings(ahead); warnings != nil {
		return warnings
	}
	now := time.Now()
	for i := range jobs {
		ahead = max(ahead, jobs[i].Submitted.Sub(now))
	}
	return skew.Warnings(ahead)
}

// checkClock fails if a steered cluster's clock differs too much from this machine's. It goes by Slurm's command-line
// tools, which tell the time in every version. So if src is slurmrestd or nil, checkClock connects to the tools. A
// failure to connect is no error, since without the tools no write can be made either.
func checkClock(ctx context.Context, o Options, src source) error {
	if _, ok := src.(*tools); !ok {
		src, _, _ = connectTools(ctx, o)
	}
	if src == nil {
		return nil
	}
	ahead, err := src.clockAhead(ctx)
	return cmp.Or(err, skew.Check(ahead))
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
