package object

import (
	"math"

	"k8s.io/apimachinery/pkg/api/resource"
)

// MaxAmount is the largest amount of a resource that a state may have.
const MaxAmount = 1 << 53

// Amount returns a quantity as a whole number from 0 to MaxAmount. The scale resource.Milli gives thousandths, and 0
// gives units.
func Amount(q resource.Quantity, scale resource.Scale) int64 {
	switch {
	case q.Sign() <= 0:
		return 0
	case q.AsApproximateFloat64() >= MaxAmount*math.Pow10(int(scale)):
		return MaxAmount
	}
	return q.ScaledValue(scale)
}
