package dense

// Money is a cost as an integer, so that adding and taking away millions of them leaves no drift.
// Its unit is a 2⁴⁰th of what the plan that changes nothing costs, whatever the currency.
type Money int64

const idleTotal = 1 << 40

func (p *Problem) chooseUnit() {
	total := 1e-6
	for i := range p.Jobs {
		total += p.Jobs[i].Cost(Idle)
	}
	p.unit = idleTotal / total
}

// Money converts a cost. One that is too high to be part of any good plan is cut, so that sums cannot overflow.
func (p *Problem) Money(cost float64) Money { return Money(min(cost*p.unit+0.5, 2*idleTotal)) }

// Currency converts money back.
func (p *Problem) Currency(m Money) float64 { return float64(m) / p.unit }
