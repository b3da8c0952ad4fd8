package prices

import (
	"cmp"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
)

// column is a choice on a job's short list. Its run lies between two indexes of Table.sums.
type column struct {
	cost, gpus  float64
	from, until int32
	pause       int32
	// picked is the round in which it was last the job's cheapest.
	picked int32
}

// A job keeps so many choices between rounds, and adds its wishes in so many places in each.
const shortlistLength, placesPerRound = 24, 3

// shortlist adds a job's wishes to its short list, in place of the choices it has gone longest without.
func (m *Market) shortlist(j int) {
	w := &m.table.Wishes[j]
	if len(m.lists[j]) == 0 {
		m.add(j, dense.Idle)
	}
	m.add(j, w.Best.Choice)
	for _, wish := range w.Places[:min(placesPerRound, len(w.Places))] {
		m.add(j, wish.Choice)
	}
	if list := m.lists[j]; len(list) > shortlistLength {
		slices.SortStableFunc(list[1:], func(a, b column) int { return cmp.Compare(b.picked, a.picked) })
		m.lists[j] = list[:shortlistLength]
	}
}

func (m *Market) add(j int, c dense.Choice) {
	job := &m.problem.Jobs[j]
	col := column{cost: job.Cost(c), pause: int32(c.Pause), picked: int32(m.rounds)}
	if c.Start != dense.None {
		place := &job.Places[c.Place]
		row := place.Pool * (m.problem.Horizon + 1)
		col.gpus, col.from = float64(job.Nodes*place.Takes), int32(row+c.Start)
		col.until = int32(row + min(c.Start+job.Mode(c.Pause, c.Place).Length, m.problem.Horizon))
	}
	for i := range m.lists[j] {
		if old := &m.lists[j][i]; old.from == col.from && old.until == col.until && old.pause == col.pause {
			old.picked = col.picked
			return
		}
	}
	m.lists[j] = append(m.lists[j], col)
}

// pick lets every job take the cheapest of its short list at the given prices. It returns the bound
// that would follow if the lists were complete, and leaves demand less supply in excess.
func (m *Market) pick(prices, excess []float64) float64 {
	m.table.set(prices)
	clear(excess)
	sums, total := m.table.sums, m.settled
	for _, j := range m.movable {
		list, holds := m.lists[j], m.table.holds[j]
		best, least := 0, math.Inf(1)
		if holds == nil {
			for i := range list {
				c := &list[i]
				if v := c.cost + c.gpus*(sums[c.until]-sums[c.from]); v < least {
					best, least = i, v
				}
			}
		} else {
			for i := range list {
				c := &list[i]
				if v := c.cost + c.gpus*(sums[c.until]-sums[c.from]); v < least {
					if v += m.table.Hold(j, int(c.pause)); v < least {
						best, least = i, v
					}
				}
			}
		}
		c := &list[best]
		c.picked = int32(m.rounds)
		total += least
		excess[c.from] += c.gpus
		excess[c.until] -= c.gpus
		for _, s := range holds {
			job := &m.problem.Jobs[j]
			row := job.Held.Pool * (m.problem.Horizon + 1)
			excess[row+s.from] += s.gpus
			excess[row+max(s.from, min(s.until, job.HeldUntil(int(c.pause))))] -= s.gpus
		}
	}
	demand := 0.0
	for i, supply := range m.supply {
		demand += excess[i]
		excess[i] = demand - supply
		total -= prices[i] * supply
	}
	return total
}
