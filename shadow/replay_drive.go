package shadow

import (
	"context"
	"fmt"
	"time"

	"dayahead/adapters/sim"
)

// drive advances the simulated cluster until all jobs are done or stuck. It calls step at the first submission, and
// then at each time that step returns.
func (r *replay) drive(ctx context.Context, step func(now time.Time) (next time.Time, err error)) error {
	c := r.cluster
	first, last := r.scenario.Span()
	c.Advance(first)
	w := watchdog{changedAt: first}
	for {
		now := c.Now()
		census := c.Census()
		if err := ctx.Err(); err != nil {
			return err
		}
		w.note(now, census)
		if census.Left() == 0 || w.stuck(now) {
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
		// Go on to the later of the two times.
		c.Advance(notBefore(w.earliestStep(now), next))
	}
}

// watchdog keeps a replay from going on for ever, by following the cluster's counts of jobs and runs.
type watchdog struct {
	// Census is the last that was noted, and changedAt is when it last changed. Its Future counts the jobs yet to be
	// submitted, Runs counts all starts so far, and Left() the jobs that are not done.
	sim.Census
	changedAt time.Time
	// runsAtProgress is how many runs had started when a job was last submitted or done.
	runsAtProgress int
}

func (w *watchdog) note(now time.Time, census sim.Census) {
	if census.Done != w.Done || census.Future != w.Future {
		w.runsAtProgress = census.Runs
	}
	if census != w.Census {
		w.Census = census
		w.changedAt = now
	}
}

// stuck reports whether all jobs are submitted and the remaining ones will never end.
func (w *watchdog) stuck(now time.Time) bool {
	neverStart := w.Running == 0 && now.Sub(w.changedAt) > stuckAfter
	neverEnd := w.Runs-w.runsAtProgress > maxStartsPerJob*w.Left()
	return w.Future == 0 && (neverStart || neverEnd)
}

// earliestStep returns the least time to advance to. That is a second ahead, but further while nothing has happened
// for long: it is then an eighth of the quiet time ahead, such as 2 days after 16, or the next submission if that
// comes sooner.
func (w *watchdog) earliestStep(now time.Time) time.Time {
	quiet := now.Sub(w.changedAt)
	if quiet < quietAfter {
		return now.Add(time.Second)
	}
	next := now.Add(quiet / quietStepDivisor)
	if w.Future > 0 && w.NextSubmission.Before(next) {
		return w.NextSubmission
	}
	return next
}
