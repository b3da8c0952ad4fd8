package dense

// Money is a cost as an integer, so that adding and subtracting millions of costs leaves no rounding drift.
// Its unit depends on the problem, and not on the currency: the plan that changes nothing always
// costs noChangeTotal.
type Money int64

// noChangeTotal is the Money that the plan which changes nothing costs.
const noChangeTotal = 1 << 40

// chooseUnit sets the size of Money. The sum starts above 0, so that a snapshot that costs nothing has a unit too.
func (p *Problem) chooseUnit() {
	total := 1e-6
	for i := range p.Jobs {
		total += p.Jobs[i].Cost(NoChange)
	}
	p.moneyPerCurrency = noChangeTotal / total
}

// Money converts a cost in the snapshot's currency. A cost that is too high to be part of any good plan is cut to twice
// noChangeTotal, so that sums cannot overflow.
func (p *Problem) Money(cost float64) Money {
	return Money(min(cost*p.moneyPerCurrency+0.5, 2*noChangeTotal))
}

// AboveCap returns the part of a cost that [Problem.Money] leaves out, in the snapshot's currency. A search that starts from
// a previous plan, and ends early, can return a choice that is so dear.
func (p *Problem) AboveCap(cost float64) float64 { return max(0, cost-p.ToCurrency(2*noChangeTotal)) }

// ToCurrency converts Money back to the snapshot's currency.
func (p *Problem) ToCurrency(m Money) float64 { return float64(m) / p.moneyPerCurrency }
