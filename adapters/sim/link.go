package sim

import (
	"cmp"
	"math"
	"slices"

	"dayahead/model"
)

// link is a site's connection to the others. The copies into the site share its rate equally.
type link struct {
	// transfers are the copies that were under way at the time updatedAt, the one with the least left first.
	transfers []transfer
	updatedAt int64
}

type transfer struct {
	data   *dataset
	leftGB float64
}

// advanceLink brings a site's link up to the present, and returns it.
func (c *Cluster) advanceLink(site int) *link {
	l := &c.links[site]
	// carried is what the link has carried since it was last updated, and is not yet given to any transfer.
	carried := c.scenario.Sites[site].Copy.GBPerHour * float64(c.now-l.updatedAt) / hour
	l.updatedAt = c.now
	for carried > 0 && len(l.transfers) > 0 {
		sharers := float64(len(l.transfers))
		each := min(carried/sharers, l.transfers[0].leftGB)
		for i := range l.transfers {
			l.transfers[i].leftGB -= each
		}
		if l.transfers[0].leftGB > 0 {
			break
		}
		carried -= each * sharers
		l.transfers = l.transfers[1:]
	}
	return l
}

// copyingGB returns what is left of each copy into a site.
func (c *Cluster) copyingGB(site int) (left []float64) {
	for _, t := range c.advanceLink(site).transfers {
		left = append(left, t.leftGB)
	}
	return left
}

// copyEnd returns when a copy of the job's data to a site would end if it were asked for now, and no other followed.
func (c *Cluster) copyEnd(t *Ticket, site int) int64 {
	return c.endBeside(t.data, t.data.gb, site, c.copyingGB(site))
}

// endBeside returns when so many GB of a dataset will have reached a site, beside other copies with so much left. A
// checkpoint that is still being written arrives no sooner than it would on a link of its own.
func (c *Cluster) endBeside(d *dataset, gb float64, site int, othersGB []float64) int64 {
	shared := model.Site{Copy: c.scenario.Sites[site].Copy, CopyingGB: othersGB}
	// The 1e-6 keeps a rounding error from adding a second.
	toSeconds := func(hours float64) int64 { return int64(math.Ceil(hour*hours - 1e-6)) }
	return max(c.now+toSeconds(shared.CopyHours(gb)), d.written+toSeconds(d.gb/shared.Copy.GBPerHour))
}

// copyData begins a copy, unless the job's data is at the site or on its way. That puts off the end of the site's
// other copies.
func (c *Cluster) copyData(t *Ticket, site int) {
	if t.dataAt(site) != Never {
		return
	}
	l := c.advanceLink(site)
	l.transfers = append(l.transfers, transfer{t.data, t.data.gb})
	slices.SortStableFunc(l.transfers, func(a, b transfer) int { return cmp.Compare(a.leftGB, b.leftGB) })
	left := c.copyingGB(site)
	for i, tr := range l.transfers {
		d := tr.data
		d.arrival[site] = c.endBeside(d, tr.leftGB, site, slices.Concat(left[:i], left[i+1:]))
		d.cached = nil
		if d == t.data {
			c.awaitArrival(d, site)
		}
	}
	c.log.Copies = append(c.log.Copies, Copy{
		Job: t.Number, At: timeOf(c.now), GB: t.data.gb, Cost: t.data.gb * c.scenario.Sites[site].Copy.CostPerGB,
	})
}

// awaitArrival has the scheduler run when a copy ends, however often later copies put that off.
func (c *Cluster) awaitArrival(d *dataset, site int) {
	c.at(d.arrival[site], func() {
		if d.arrival[site] > c.now {
			c.awaitArrival(d, site)
			return
		}
		d.cached = nil
		c.needsScheduling = true
	})
}
