package sim

import (
	"container/heap"
	"math"
	"time"
)

// Never is later than any time, and small enough to add a length to.
const Never = math.MaxInt64 / 4

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

func timeOf(at int64) time.Time { return time.Unix(at, 0).UTC() }

// seconds rounds a duration up.
func seconds(d time.Duration) int64 { return int64(math.Ceil(d.Seconds())) }

type event struct {
	at int64
	// order keeps events of one second in the order in which they were made.
	order int
	do    func()
}

// agenda is a heap of events, the next one first.
type agenda []event

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, k int) { a[i], a[k] = a[k], a[i] }
func (a agenda) Less(i, k int) bool {
	return a[i].at < a[k].at || a[i].at == a[k].at && a[i].order < a[k].order
}
func (a *agenda) Push(e any) { *a = append(*a, e.(event)) }
func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

// at has something done at a time, or at once if that has passed.
func (c *Cluster) at(when int64, do func()) {
	c.events++
	heap.Push(&c.agenda, event{max(when, c.now), c.events, do})
}

// whileUnchanged is like at, but does nothing if the job has entered another phase by then.
func (c *Cluster) whileUnchanged(t *Ticket, when int64, do func()) {
	turn := t.turn
	c.at(when, func() {
		if t.turn == turn {
			do()
		}
	})
}

// wake has the scheduler look again at a time.
func (c *Cluster) wake(when int64) { c.at(when, func() { c.stirred = true }) }

// Now returns the simulated time.
func (c *Cluster) Now() time.Time { return timeOf(c.now) }

// Advance lets everything happen up to and including a time. The scheduler first reacts to what a
// Writer has changed.
func (c *Cluster) Advance(until time.Time) {
	end := max(c.now, until.Unix())
	for {
		for len(c.future) > 0 && c.future[0].submitted <= c.now {
			c.submit(c.future[0])
			c.future = c.future[1:]
		}
		for len(c.agenda) > 0 && c.agenda[0].at <= c.now {
			heap.Pop(&c.agenda).(event).do()
		}
		c.schedule()
		next := c.next()
		if next > end {
			c.now = end
			return
		}
		c.now = next
	}
}

// next returns the time of the next event or submission.
func (c *Cluster) next() int64 {
	next := int64(Never)
	if len(c.agenda) > 0 {
		next = c.agenda[0].at
	}
	if len(c.future) > 0 {
		next = min(next, c.future[0].submitted)
	}
	return next
}
