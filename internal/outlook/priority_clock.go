package outlook

import (
	"time"

	"dayahead/model"
)

// priorityClock finds out when Slurm last computed its priorities, which it does not tell. That matters since a job's
// priority has the fair share of that moment, and a play must add only what has changed since. It is not saved.
type priorityClock struct {
	// priorities has those of the waiting jobs at the last read, which was at readAt.
	priorities map[jobKey]int64
	readAt     time.Time
	// changedAt lies midway between the last two reads that showed different priorities.
	changedAt time.Time
}

// observe takes in a read.
func (c *priorityClock) observe(jobs []model.Observed, now time.Time) {
	priorities := make(map[jobKey]int64, len(c.priorities))
	for i := range jobs {
		o := &jobs[i]
		// A hold sets a job's priority to zero, whatever the time.
		if o.Phase != model.PhaseWaiting || o.Priority == 0 {
			continue
		}
		priorities[keyOf(o)] = o.Priority
		if before, waited := c.priorities[keyOf(o)]; waited && before != o.Priority {
			c.changedAt = c.readAt.Add(now.Sub(c.readAt) / 2)
		}
	}
	c.priorities, c.readAt = priorities, now
}

// lastComputed returns when the priorities were last computed, if that is done once in a period. Without a recent
// change to go by, it takes that to be half a period ago.
func (c *priorityClock) lastComputed(now time.Time, period time.Duration) time.Time {
	age := now.Sub(c.changedAt)
	if age < 0 || age > 2*period {
		age = period / 2
	}
	return now.Add(-min(age, period))
}
