package planner

import (
	"context"
	"errors"
	"time"

	"dayahead/planner/internal/panics"
	"dayahead/planner/internal/times"
)

// timing says when the next cycle and tick are due.
type timing struct {
	lastCycle, nextCycle, nextTick time.Time
	// given is the time that the last Step or Undo was called with, with its monotonic reading.
	given time.Time
	// retry is how long a planner that steers waits to try again for its first plan. It doubles with each failure.
	retry time.Duration
}

// longestRetry bounds timing.retry.
const longestRetry = time.Hour

// Step runs a cycle if one is due, as it is at the first call or on request, and returns when to call again.
// Between cycles, a planner that steers runs a tick, and does so at once for a decision on advice.
// An error says that the cycle has no plan, could not be stored or could not steer; next holds even then.
// A cluster that is left out is no error here, but is among the cycle's Errors.
func (p *Planner) Step(ctx context.Context, now time.Time) (next time.Time, err error) {
	p.stepping.Lock()
	defer p.stepping.Unlock()
	t, steers := &p.timing, p.clusters.AnySteered()

	// 1. See what is due. A clock that was set back must not stop cycles and ticks until it has caught up.
	requested := p.takeRequests(ctx, now)
	clockSetBack := now.Round(0).Before(t.given)
	t.given = now
	now = now.Round(0) // A monotonic reading would hide that the clock was set.
	cycleDue := !now.Before(t.nextCycle) || clockSetBack
	tickDue := steers && p.current != nil && (requested || !now.Before(t.nextTick))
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
		err = panics.Catch(func() error { return p.steer(ctx, c, p.view(c, true), true) })
	}
	return p.nextDue(), err
}

func (p *Planner) scheduleAfterCycle(now time.Time) {
	t := &p.timing
	t.lastCycle, t.nextCycle = now, p.schedule.Next(now)
	p.executor.ResetCalls()
	// No tick runs without a plan, so nothing would follow up on what is in force, or put off the dead-man switch.
	if p.clusters.AnySteered() && p.current == nil {
		t.retry = min(max(2*t.retry, time.Duration(p.config.Tick)), longestRetry)
		t.nextCycle = times.Earliest(t.nextCycle, now.Add(t.retry))
	}
}

// NextCycle returns when the next cycle is due. It waits for a Step under way.
func (p *Planner) NextCycle() time.Time {
	p.stepping.Lock()
	defer p.stepping.Unlock()
	return p.timing.nextCycle
}

// nextDue returns when the next cycle or tick is due.
func (p *Planner) nextDue() time.Time {
	if p.clusters.AnySteered() && p.current != nil {
		return times.Earliest(p.timing.nextCycle, p.timing.nextTick)
	}
	return p.timing.nextCycle
}
