package sim

import "slices"

// rentAfter is how long a job waits before the rent rule sends it to the cloud.
const rentAfter = hour

// offers returns the cloud pools that the rent rule gives a job: spot if it may use any, else on demand.
func (t *Ticket) offers() []*Pool {
	spot := slices.ContainsFunc(t.Allowed, func(p *Pool) bool { return p.Rent != nil && p.Rent.Spot })
	return slices.DeleteFunc(slices.Clone(t.Allowed), func(p *Pool) bool { return p.Rent == nil || p.Rent.Spot != spot })
}

// planRent sets the time at which a job that still waits turns to the cloud: after an hour, or at
// the last moment at which by its limit the best offer meets its deadline. It keeps its place at home.
func (c *Cluster) planRent(t *Ticket) {
	offers := t.offers()
	if len(offers) == 0 {
		return
	}
	at, best := c.now+rentAfter, offers[0]
	if t.Deadline != Never {
		needs := best.lead + int64(float64(t.limit)/best.Speed)
		if t.dataAt(best.site) == Never {
			needs += c.copyEnd(t, best.site) - c.now
		}
		// The scheduler first has a round of backfill in which to start the job at home.
		at = min(at, max(t.Deadline-needs, c.now+seconds(c.scenario.Scheduler.Interval)+1))
	}
	c.whileUnchanged(t, at, func() {
		t.renting, c.stirred = true, true
		c.copyData(t, best.site)
		c.route(t)
	})
}
