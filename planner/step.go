package planner

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// Step runs a cycle if one is due, as it is at the first call or on request, and returns when to call again.
// Between cycles, a planner that steers runs a tick, and does so at once for a decision on advice.
// An error says that the cycle has no plan, could not be stored or could not steer; next holds even then.
// A cluster that is left out is no error here, but is among the cycle's Errors.
func (p *Planner) Step(ctx context.Context, now time.Time) (next time.Time, err error) {
	p.stepping.Lock()
	defer p.stepping.Unlock()
	refit := p.takeRequests(ctx, now)
	// A clock that was set back must not stop cycles and ticks until it has caught up. A monotonic reading would hide that.
	setBack := now.Round(0).Before(p.given)
	p.given, now = now, now.Round(0)
	between := now.Before(p.next) && !setBack
	if between && (!p.steers() || p.standing == nil || now.Before(p.nextTick) && !refit) {
		return p.wake(), nil
	}
	p.nextTick = now.Add(time.Duration(p.config.Tick))
	if p.steers() {
		var release func()
		if release, err = p.takeCharge(ctx, now); err == nil {
			defer release()
		}
	}
	if between {
		if err == nil {
			err = survive(func() error { return p.tick(ctx, now, refit) })
		}
		if err != nil || now.Before(p.next) {
			return p.wake(), err
		}
	}
	// Without the journal, a read could not tell Dayahead's values from the owners'.
	c := &Cycle{Summary: Summary{At: now.UTC(), Clusters: namesOf(p.clusters)}}
	if err == nil {
		err = survive(func() error { return p.run(ctx, c) })
	}
	if err != nil && ctx.Err() != nil {
		return now, ctx.Err() // A shutdown is no failure to record, and the cycle is still due.
	}
	p.last, p.next, p.calls = now, p.schedule.Next(now), 0
	if err != nil {
		c.Errors = append(c.Errors, err.Error())
	}
	// No tick runs without a plan, so nothing would follow up on what is in force, or put off the dead-man switch.
	if p.steers() && p.standing == nil {
		p.retry = min(max(2*p.retry, time.Duration(p.config.Tick)), time.Hour)
		p.next = soonest(p.next, now.Add(p.retry))
	}
	if err = errors.Join(err, p.record(ctx, c)); err == nil && p.steers() {
		err = survive(func() error { return p.steer(ctx, c, p.view(c, true), true) })
	}
	return p.wake(), err
}

// NextCycle returns when the next cycle is due. It waits for a Step under way.
func (p *Planner) NextCycle() time.Time {
	p.stepping.Lock()
	defer p.stepping.Unlock()
	return p.next
}

// wake returns when the next cycle or tick is due.
func (p *Planner) wake() time.Time {
	if p.steers() && p.standing != nil && p.nextTick.Before(p.next) {
		return p.nextTick
	}
	return p.next
}

// record stores a cycle, and shows it even if that fails.
func (p *Planner) record(ctx context.Context, c *Cycle) (err error) {
	// A shutdown that cut the search short still leaves a plan worth keeping.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	err = survive(func() (err error) {
		c.ID, err = p.store.AddCycle(ctx, c.encode(), p.config.KeepCycles)
		return cmp.Or(err, p.identities.save(ctx, p.store, c.At), p.memory.saveIfDue(ctx, p.store, c.At), p.shelve(ctx, c))
	})
	if err != nil {
		c.Errors = append(c.Errors, err.Error())
	}
	if c.Planned {
		p.fitted.Store(nil)
		p.planned.Store(c)
	}
	p.latest.Store(c)
	return err
}
