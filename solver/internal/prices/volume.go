package prices

import (
	"context"

	"dayahead/solver/internal/dense"
)

// volume is the volume algorithm (Barahona and Anbil, 2000): a subgradient method that steps from the
// best prices so far, along the excess demand averaged over the recent steps.
type volume struct {
	// centre is the best prices so far, and height their bound.
	centre []float64
	height float64
	// average is the averaged excess demand. It has no meaning until begun.
	average []float64
	begun   bool
	// scale is one over the size of the pool, so that large and small pools move alike.
	scale         []float64
	trial, excess []float64
	// pace is the share of the way to the target that a step aims for.
	pace     float64
	failures int
}

const (
	stepsPerRound = 40
	// The pace grows after a step that gains, and shrinks after patience steps that do not.
	firstPace, leastPace, mostPace = 0.005, 1e-4, 2
	grow, shrink, patience         = 1.1, 0.66, 10
	// A step's excess demand has a share of the average between these.
	leastShare, mostShare = 0.02, 0.2
)

func newVolume(p *dense.Problem) volume {
	n := len(p.Pools) * (p.Horizon + 1)
	vector := func() []float64 { return make([]float64, n) }
	v := volume{centre: vector(), average: vector(), scale: vector(), trial: vector(), excess: vector()}
	for i := range v.scale {
		if pool := &p.Pools[i/(p.Horizon+1)]; pool.Size > 0 {
			v.scale[i] = 1 / float64(pool.Size*pool.GPUsPerNode)
		}
	}
	return v
}

func (v *volume) restart(prices []float64) {
	copy(v.centre, prices)
	v.pace, v.failures, v.begun = firstPace, 0, false
}

// climb takes one round's steps towards a target. pick returns the bound at some prices, and their excess demand.
func (v *volume) climb(ctx context.Context, pick func(prices, excess []float64) float64, target float64) {
	if !v.begun {
		v.begun = true
		pick(v.centre, v.average)
	}
	for range stepsPerRound {
		norm := 0.0
		for i, g := range v.average {
			if g > 0 || v.centre[i] > 0 {
				norm += g * g * v.scale[i]
			}
		}
		if norm == 0 || target <= v.height || ctx.Err() != nil {
			return
		}
		step := v.pace * (target - v.height) / norm
		for i, g := range v.average {
			v.trial[i] = max(0, v.centre[i]+step*g*v.scale[i])
		}
		height := pick(v.trial, v.excess)

		// Blend the new excess in by the share that makes the average shortest.
		var along, against, apart float64
		for i, g := range v.average {
			if e := v.excess[i]; g > 0 || e > 0 || v.centre[i] > 0 {
				along += g * e * v.scale[i]
				against += g * (g - e) * v.scale[i]
				apart += (g - e) * (g - e) * v.scale[i]
			}
		}
		share := mostShare
		if apart > 0 {
			share = min(mostShare, max(leastShare, against/apart))
		}
		for i, e := range v.excess {
			v.average[i] += share * (e - v.average[i])
		}

		if height > v.height {
			v.centre, v.trial, v.height, v.failures = v.trial, v.centre, height, 0
			if along >= 0 {
				v.pace = min(mostPace, v.pace*grow)
			}
		} else if v.failures++; v.failures >= patience {
			v.pace, v.failures = max(leastPace, v.pace*shrink), 0
		}
	}
}
