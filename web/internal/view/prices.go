package view

import (
	"cmp"
	"slices"
	"time"

	"dayahead/planner"
)

// Price is what a pool's GPUs are worth to the jobs that the plan knows, by the solver's dual prices.
type Price struct {
	Pool string `json:"pool"`
	// Hourly is the mean worth of a GPU-hour in each hour.
	Hourly []float64 `json:"hourly"`
	// RackWorth is what one more rack of RackGPUs is worth up to the horizon, at these prices.
	RackGPUs  int     `json:"rack_gpus"`
	RackWorth float64 `json:"rack_worth"`
}

// pricesOf returns the prices of the own pools, beginning with the pool where one more rack is worth most. A cloud
// pool is left out, since its price is its rent.
func pricesOf(c *planner.Cycle) (prices []Price) {
	slot := c.Snapshot.Policy.Slot
	for _, site := range c.Snapshot.Sites {
		for _, pool := range site.Pools {
			if pool.Rent != nil {
				continue
			}
			p := Price{Pool: pool.Name}
			var slots []float64 // for each hour, how many slots its mean has taken in
			for _, rack := range pool.Racks {
				p.RackGPUs = max(p.RackGPUs, len(rack.Nodes)*pool.GPUsPerNode)
			}
			for t, price := range c.Plan.Prices[pool.Name] {
				hour := int(time.Duration(t) * time.Duration(slot) / time.Hour)
				for len(p.Hourly) < hour { // A slot may be longer than an hour.
					p.Hourly = append(p.Hourly, p.Hourly[len(p.Hourly)-1])
					slots = append(slots, 1)
				}
				if len(p.Hourly) == hour {
					p.Hourly = append(p.Hourly, 0)
					slots = append(slots, 0)
				}
				slots[hour]++
				p.Hourly[hour] += (price - p.Hourly[hour]) / slots[hour]
				p.RackWorth += price * slot.Hours() * float64(p.RackGPUs)
			}
			prices = append(prices, p)
		}
	}
	slices.SortStableFunc(prices, func(a, b Price) int { return cmp.Compare(b.RackWorth, a.RackWorth) })
	return prices
}
