package shadow

import (
	"context"
	"fmt"
	"time"

	"dayahead/adapters/sim"
)

const (
	// After a lull in which no job came, started or ended, the steps grow with it, so that a gap of
	// years in a history takes no longer than one of weeks.
	lull = 7 * 24 * time.Hour
	// standstill is how long jobs may wait on an empty cluster before they count as stuck.
	// It is longer than any repair or block of inference.
	standstill = 366 * 24 * time.Hour
	// futileRuns is how often each job that is left may start, while none ends, before they count as stuck.
	futileRuns = 500
)

// drive advances the cluster until all jobs are done or stuck, and calls step at the times that it asks for.
func (r *replay) drive(ctx context.Context, step func(now time.Time) (next time.Time, err error)) error {
	c := r.cluster
	first, last := r.scenario.Span()
	c.Advance(first)
	for w := (watch{moved: first}); ; {
		now, census := c.Now(), c.Census()
		if err := ctx.Err(); err != nil {
			return err
		}
		if w.note(now, census); census.Left() == 0 || w.stuck(now) {
			c.Advance(last) // The last job may be one that could not run.
			c.Stop()
			r.progress(1)
			return nil
		}
		r.progress(float64(census.Done) / float64(census.Done+census.Left()))
		next, err := step(now)
		if err != nil {
			return fmt.Errorf("at %s: %w", now.Format(time.RFC3339), err)
		}
		c.Advance(notBefore(w.earliestStep(now), next))
	}
}

// watch keeps a replay from going on for ever.
type watch struct {
	sim.Census
	// moved is when the census last changed, and runsAtEnd the number of runs when a job last came or ended.
	moved     time.Time
	runsAtEnd int
}

func (w *watch) note(now time.Time, census sim.Census) {
	if census.Done != w.Done || census.Future != w.Future {
		w.runsAtEnd = census.Runs
	}
	if census != w.Census {
		w.Census, w.moved = census, now
	}
}

func (w *watch) stuck(now time.Time) bool {
	return w.Future == 0 && (w.Running == 0 && now.Sub(w.moved) > standstill || w.Runs-w.runsAtEnd > futileRuns*w.Left())
}

func (w *watch) earliestStep(now time.Time) time.Time {
	quiet := now.Sub(w.moved)
	if quiet < lull {
		return now.Add(time.Second)
	}
	next := now.Add(quiet / 8)
	if w.Future > 0 && w.NextSubmission.Before(next) {
		return w.NextSubmission
	}
	return next
}
