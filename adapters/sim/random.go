package sim

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
)

// dice is the random stream of one entity, such as a node or a job. It depends only on the seed and
// the entity's name, so what one policy does cannot change what another entity draws.
type dice struct{ *rand.Rand }

func newDice(seed uint64, entity ...any) dice {
	sum := sha256.Sum256(fmt.Appendln(nil, entity...))
	key := binary.LittleEndian.Uint64
	return dice{rand.New(rand.NewPCG(key(sum[:])^seed*0x9e3779b97f4a7c15, key(sum[8:])+seed))}
}

func (d dice) chance(p float64) bool { return d.Float64() < p }

func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

func (d dice) logNormal(median, sigma float64) float64 {
	return median * math.Exp(sigma*d.NormFloat64())
}

// weighted returns an index, each in proportion to its weight.
func (d dice) weighted(weights []float64) int {
	total := 0.0
	for _, w := range weights {
		total += w
	}
	left := total * d.Float64()
	for i, w := range weights {
		if left -= w; left < 0 {
			return i
		}
	}
	return len(weights) - 1
}
