package sim

import (
	"math"
	"time"

	"dayahead/internal/scheduler/placement"
)

// Never is later than any time, and small enough to add a length to.
const Never = placement.Never

// These are lengths of time in seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

// timeOf converts Unix seconds, the form of all times inside the simulation.
func timeOf(at int64) time.Time { return time.Unix(at, 0).UTC() }

// seconds returns a duration in whole seconds, rounded up.
func seconds(d time.Duration) int64 { return int64(math.Ceil(d.Seconds())) }

// at schedules a call of do for a time, or for the present second if that time has passed.
func (c *Cluster) at(when int64, do func()) {
	c.events.At(max(when, c.now), do)
}

// atIfSamePhase is like at, but skips the call if the job has changed its phase by then.
func (c *Cluster) atIfSamePhase(t *Ticket, when int64, do func()) {
	phaseChanges := t.phaseChanges
	c.at(when, func() {
		if t.phaseChanges == phaseChanges {
			do()
		}
	})
}

// wake makes the scheduler run at a time, even if nothing else happens then.
func (c *Cluster) wake(when int64) { c.at(when, func() { c.needsScheduling = true }) }

// Now returns the simulated time.
func (c *Cluster) Now() time.Time { return timeOf(c.now) }

// Advance runs the simulation up to and including a time. The scheduler first reacts to what a Writer has changed.
func (c *Cluster) Advance(until time.Time) {
	end := max(c.now, until.Unix())
	for {
		// c.future has the jobs that are yet to be submitted, in order.
		for len(c.future) > 0 && c.future[0].submitted <= c.now {
			c.submit(c.future[0])
			c.future = c.future[1:]
		}
		c.events.RunUntil(c.now)
		c.schedule()
		next := c.nextEventTime()
		if next > end {
			c.now = end
			return
		}
		c.now = next
	}
}

// nextEventTime returns the time of the next event, submission or round of backfill.
func (c *Cluster) nextEventTime() int64 {
	next := min(c.scheduler.NextPass(), c.events.Next())
	if len(c.future) > 0 {
		next = min(next, c.future[0].submitted)
	}
	return next
}
