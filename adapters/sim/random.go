package sim

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
)

// random is the random stream of one entity, such as a node or a job. It depends only on the seed and the entity's
// name, so what a policy does cannot change what is drawn. The order of the draws from a stream is part of a
// scenario: changing it changes the scenario.
type random struct{ *rand.Rand }

// newRandom returns the stream of an entity, which is named by any values, such as "job", "batch", 17.
func newRandom(seed uint64, entity ...any) random {
	sum := sha256.Sum256(fmt.Appendln(nil, entity...))
	toUint64 := binary.LittleEndian.Uint64
	// The entity's hash and the seed make the generator's two seeds. The large odd factor spreads a small seed over all
	// 64 bits.
	return random{rand.New(rand.NewPCG(toUint64(sum[:])^seed*0x9e3779b97f4a7c15, toUint64(sum[8:])+seed))}
}

// chance returns true with probability p.
func (rng random) chance(p float64) bool { return rng.Float64() < p }

// between draws uniformly from low up to high.
func (rng random) between(low, high float64) float64 { return low + (high-low)*rng.Float64() }

// logNormal draws a number with the given median, whose logarithm has the standard deviation sigma.
func (rng random) logNormal(median, sigma float64) float64 {
	return median * math.Exp(sigma*rng.NormFloat64())
}

// weighted draws an index, each with a probability in proportion to its weight.
func (rng random) weighted(weights []float64) int {
	total := 0.0
	for _, w := range weights {
		total += w
	}
	left := total * rng.Float64()
	for i, w := range weights {
		left -= w
		if left < 0 {
			return i
		}
	}
	return len(weights) - 1
}
