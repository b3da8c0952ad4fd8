package planner

import (
	"maps"
	"time"
)

const (
	// A lever is tried freeTries times in a row. Then it rests, twice as long each time, up to longestRest.
	freeTries   = 3
	longestRest = 6 * time.Hour
)

// refusals has the levers that a cluster has refused since it last took them.
type refusals map[lever]refusal

type refusal struct {
	count int
	until time.Time
}

func (r refusals) note(at lever, err error, now time.Time, tick time.Duration) {
	if err == nil {
		delete(r, at)
		return
	}
	next := refusal{count: r[at].count + 1, until: now}
	if next.count >= freeTries {
		next.until = now.Add(min(longestRest, min(tick, longestRest)<<min(next.count, 16)))
	}
	r[at] = next
}

func (r refusals) rests(at lever, now time.Time) bool { return len(r) > 0 && now.Before(r[at].until) }

// forget drops the levers that have not been asked for in a long time.
func (r refusals) forget(now time.Time) {
	maps.DeleteFunc(r, func(_ lever, x refusal) bool { return now.Sub(x.until) > longestRest })
}
