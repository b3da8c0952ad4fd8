package planner

import (
	"maps"
	"time"
)

// A lever that is refused too often in a row rests, twice as long each time, up to longestRest.
const longestRest = 6 * time.Hour

// refusals has the levers that a cluster has refused since it last took them.
type refusals map[lever]refusal

type refusal struct {
	count int
	until time.Time
}

func (r refusals) note(at lever, err error, now time.Time, c *Config) {
	if err == nil {
		delete(r, at)
		return
	}
	next := refusal{count: r[at].count + 1, until: now}
	if beyond := next.count - c.MostRefusals; c.MostRefusals > 0 && beyond >= 0 {
		next.until = now.Add(min(longestRest, 8*min(time.Duration(c.Tick), longestRest)<<min(beyond, 12)))
	}
	r[at] = next
}

func (r refusals) rests(at lever, now time.Time) bool { return len(r) > 0 && now.Before(r[at].until) }

// forget drops the levers that have not been asked for in a long time.
func (r refusals) forget(now time.Time) {
	maps.DeleteFunc(r, func(_ lever, x refusal) bool { return now.Sub(x.until) > longestRest })
}
