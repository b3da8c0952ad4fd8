package web

import "time"

// overdue is how long after it was due a plan may take before the one on show counts as stale.
const overdue = 5 * time.Minute

// page is what the template draws for one request.
type page struct {
	Status
	Now   time.Time
	Stale bool
	// Refresh is the seconds until the browser loads the page again.
	Refresh int
	Filter  filter

	// The rest is empty until there is a plan.
	Overview *overview
	Sites    []siteChart
	// MorePools counts the pools that Sites leaves out.
	MorePools int
	Queue     queue
	Alone     []aloneGroup
}

func newPage(status Status, o *overview, f filter, now time.Time) page {
	p := page{Status: status, Now: now, Refresh: 60, Filter: f, Overview: o}
	if o == nil {
		p.Refresh = 2
		if status.Failure != nil {
			p.Refresh = 15
		}
		return p
	}
	p.Stale = !status.Next.IsZero() && now.Sub(status.Next) > overdue
	p.Sites, p.MorePools = o.Timeline.firstSites(f.AllPools)
	p.Alone = groupLeftAlone(o.Snapshot.LeftAlone, f)
	p.Queue = newQueue(o.rows, f)
	return p
}
