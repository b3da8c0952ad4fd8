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
	// RackGPUs is the size of the pool's largest rack.
	RackGPUs int `json:"rack_gpus"`
	// RackWorth is what one more such rack is worth up to the horizon, at these prices.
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
			var slotsInHour []float64 // for each hour, how many slots its mean has taken in
			for _, rack := range pool.Racks {
				p.RackGPUs = max(p.RackGPUs, len(rack.Nodes)*pool.GPUsPerNode)
			}
			for t, price := range c.Plan.Prices[pool.Name] {
				hour := int(time.Duration(t) * time.Duration(slot) / time.Hour)
				for len(p.Hourly) < hour { // A slot may be longer than an hour.
					p.Hourly = append(p.Hourly, p.Hourly[len(p.Hourly)-1])
					slotsInHour = append(slotsInHour, 1)
				}
				if len(p.Hourly) == hour {
					p.Hourly = append(p.Hourly, 0)
					slotsInHour = append(slotsInHour, 0)
				}
				slotsInHour[hour]++
				p.Hourly[hour] += (price - p.Hourly[hour]) / slotsInHour[hour] // a running mean
				p.RackWorth += price * slot.Hours() * float64(p.RackGPUs)
			}
			prices = append(prices, p)
		}
	}
	slices.SortStableFunc(prices, func(a, b Price) int { return cmp.Compare(b.RackWorth, a.RackWorth) })
	return prices
}
