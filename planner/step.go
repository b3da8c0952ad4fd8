package planner

import (
	"context"
	"errors"
	"time"

	"dayahead/planner/internal/panics"
	"dayahead/planner/internal/times"
)

// stepTimes says when the next cycle and tick are due.
type stepTimes struct {
	lastCycle, nextCycle, nextTick time.Time
	// calledAt is the time that the last Step or Undo was called with. It keeps its monotonic reading, by which a stage
	// can tell whether the machine's clock was set during the step.
	calledAt time.Time
	// retryDelay is how long a planner that steers, and has no plan yet, waits after a failed cycle. It doubles with each failure.
	retryDelay time.Duration
}

// longestRetry bounds stepTimes.retryDelay.
const longestRetry = time.Hour

// Step runs a cycle if one is due, as it is at the first call or on request, and returns when to call again.
// Between cycles it runs ticks, to steer and to forecast the starts of new jobs, and one at once if a person has decided on advice.
// An error says that the cycle has no plan, could not be stored or could not steer; next is valid even then.
// A cluster that is left out is no error here, but is among the cycle's Errors.
func (p *Planner) Step(ctx context.Context, now time.Time) (next time.Time, err error) {
	p.stepping.Lock()
	defer p.stepping.Unlock()
	t, steers := &p.stepTimes, p.clusters.AnySteered()

	// 1. See what is due. A clock that was set back must not stop cycles and ticks until it has caught up.
	requested := p.takeRequests(ctx, now)
	clockSetBack := now.Round(0).Before(t.calledAt)
	t.calledAt = now
	now = now.Round(0) // A monotonic reading would hide that the clock was set.
	cycleDue := !now.Before(t.nextCycle) || clockSetBack
	tickDue := p.hasTicks() && (requested && steers || !now.Before(t.nextTick))
	if !cycleDue && !tickDue {
		return p.nextDue(), nil
	}
	t.nextTick = now.Add(time.Duration(p.config.Tick))

	// 2. Bring the journal up to date. Without it, a read could not tell Dayahead's values from the owners'.
	var errJournal error
	if steers {
		var release func()
		if release, errJournal = p.beginSteering(ctx, now); errJournal == nil {
			defer release()
		}
	}

	// 3. Between cycles, run a tick. It may make a cycle due at once.
	if !cycleDue {
		if errJournal != nil {
			return p.nextDue(), errJournal
		}
		err := panics.Catch(func() error { return p.tick(ctx, now, requested) })
		if err != nil || now.Before(t.nextCycle) {
			return p.nextDue(), err
		}
	}

	// 4. Run a cycle.
	c, err := p.newCycle(now), errJournal
	if err == nil {
		err = panics.Catch(func() error { return p.runCycle(ctx, c) })
	}
	if err != nil && ctx.Err() != nil {
		return now, ctx.Err() // A shutdown is no failure to record, and the cycle is still due.
	}
	if err != nil {
		c.Errors = append(c.Errors, err.Error())
	}
	p.scheduleAfterCycle(now)

	// 5. Store the cycle, and steer by its plan.
	err = errors.Join(err, p.record(ctx, c))
	if err == nil && steers {
		err = panics.Catch(func() error { return p.steer(ctx, c, p.view(c, true /* fresh */), true /* isCycle */) })
	}
	return p.nextDue(), err
}

func (p *Planner) scheduleAfterCycle(now time.Time) {
	t := &p.stepTimes
	t.lastCycle, t.nextCycle = now, p.schedule.Next(now)
	p.executor.ResetCalls()
	// If there is still no plan, try again soon. Ticks need a plan, and only steering follows up on the writes in force
	// and puts off the dead-man switch.
	if p.clusters.AnySteered() && p.current == nil {
		t.retryDelay = min(max(2*t.retryDelay, time.Duration(p.config.Tick)), longestRetry)
		t.nextCycle = times.Earliest(t.nextCycle, now.Add(t.retryDelay))
	}
}

// NextCycle returns when the next cycle is due. It waits for a Step under way.
func (p *Planner) NextCycle() time.Time {
	p.stepping.Lock()
	defer p.stepping.Unlock()
	return p.stepTimes.nextCycle
}

// hasTicks reports whether there is a plan, and anything to do with it between cycles.
func (p *Planner) hasTicks() bool {
	return p.current != nil && (p.clusters.AnySteered() || p.forecastsAtTicks())
}

// nextDue returns when the next cycle or tick is due.
func (p *Planner) nextDue() time.Time {
	if p.hasTicks() {
		return times.Earliest(p.stepTimes.nextCycle, p.stepTimes.nextTick)
	}
	return p.stepTimes.nextCycle
}
