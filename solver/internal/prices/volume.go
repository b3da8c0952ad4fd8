package prices

import (
	"context"

	"slices"
)

// volume is the volume algorithm (Barahona and Anbil, 2000): a subgradient method that steps from the best prices
// so far, along the average of the recent subgradients. The subgradient is the excess demand: by pool and slot, the
// GPUs that the jobs pick less the supply. So a price rises where the jobs want more GPUs than there are.
type volume struct {
	// centre is the best prices so far, and centreBound the bound at those prices.
	centre      []float64
	centreBound float64
	// direction is the averaged excess demand. It is valid only if hasDirection is set.
	direction    []float64
	hasDirection bool
	// scale is one over the size of each entry's row, so that the prices of large and small pools move alike.
	scale []float64
	// trial is the prices of the step being tried, and excess the excess demand at those prices.
	trial, excess []float64
	// stepFactor is the share of the distance from centreBound to the target that a step aims to close.
	stepFactor float64
	// failures counts the steps that have not raised the bound since one did, or since stepFactor last shrank.
	failures int
	// rowLength is the number of entries in a row of each vector.
	rowLength int
}

// newVolume returns the algorithm for rows of the given length and sizes, at prices of 0.
func newVolume(rowLength int, sizes []float64) volume {
	v := volume{rowLength: rowLength}
	for _, size := range sizes {
		v.addRow(size)
	}
	return v
}

// addRow appends a row whose prices are 0. size is its typical supply.
func (v *volume) addRow(size float64) {
	for _, vector := range []*[]float64{&v.centre, &v.direction, &v.trial, &v.excess} {
		*vector = append(*vector, make([]float64, v.rowLength)...)
	}
	v.scale = append(v.scale, slices.Repeat([]float64{1 / size}, v.rowLength)...)
	// The steps may have shrunk to nothing, and the new prices have far to go.
	v.stepFactor = max(v.stepFactor, firstStepFactor)
}

// restart forgets the earlier steps, and goes on from the given prices.
func (v *volume) restart(prices []float64) {
	copy(v.centre, prices)
	v.stepFactor = firstStepFactor
	v.failures = 0
	v.hasDirection = false
}

// ascend takes one round's steps to raise the bound towards target. evaluate returns the bound at some prices, and
// writes the excess demand at those prices to excess.
func (v *volume) ascend(ctx context.Context, evaluate func(prices, excess []float64) float64, target float64) {
	if !v.hasDirection {
		v.hasDirection = true
		evaluate(v.centre, v.direction)
	}
	for range stepsPerRound {
		// A price of 0 cannot fall, so spare GPUs there do not count for the squared length of the direction.
		norm := 0.0
		for i, g := range v.direction {
			if g > 0 || v.centre[i] > 0 {
				norm += g * g * v.scale[i]
			}
		}
		if norm == 0 || target <= v.centreBound || ctx.Err() != nil {
			return
		}
		step := v.stepFactor * (target - v.centreBound) / norm
		for i, g := range v.direction {
			v.trial[i] = max(0, v.centre[i]+step*g*v.scale[i])
		}
		bound := evaluate(v.trial, v.excess)
		agrees := v.blend()
		if bound > v.centreBound {
			v.centre, v.trial = v.trial, v.centre
			v.centreBound = bound
			v.failures = 0
			if agrees {
				v.stepFactor = min(maxStepFactor, v.stepFactor*stepGrowth)
			}
			continue
		}
		v.failures++
		if v.failures >= failuresToShrink {
			v.stepFactor = max(minStepFactor, v.stepFactor*stepShrink)
			v.failures = 0
		}
	}
}

// blend mixes the latest excess demand into the direction, with the weight that makes the direction shortest.
// It reports whether the two pointed the same way, in which case a longer step would have gained too.
func (v *volume) blend() (agrees bool) {
	// With g the direction and e the excess demand, these are g·e, g·(g-e) and |g-e|².
	var product, projection, distance float64
	for i, g := range v.direction {
		e := v.excess[i]
		if g > 0 || e > 0 || v.centre[i] > 0 {
			product += g * e * v.scale[i]
			projection += g * (g - e) * v.scale[i]
			distance += (g - e) * (g - e) * v.scale[i]
		}
	}
	weight := maxBlend
	if distance > 0 {
		weight = min(maxBlend, max(minBlend, projection/distance))
	}
	for i, e := range v.excess {
		v.direction[i] += weight * (e - v.direction[i])
	}
	return product >= 0
}
