package prices

import (
	"math"
	"slices"

	"dayahead/solver/internal/dense"
)

// column is a choice on a job's short list. Its run lies between two indexes of Table.sums, and its
// present nodes are held up to a third.
type column struct {
	cost, gpus        float64
	from, until, held int32
	pause, place      int32
	// share is how often it has lately been the job's cheapest, and picked the round in which it last was.
	share  float32
	picked int32
}

func (c *column) priced(sums []float64, holds []stretch) float64 {
	v := c.cost + c.gpus*(sums[c.until]-sums[c.from])
	for _, s := range holds {
		v += s.gpus * (sums[s.end(c.held)] - sums[s.from])
	}
	return v
}

const (
	// A choice stays on the list for so many rounds after it was last picked.
	shelfLife = 3
	// A job adds its wishes in so many places in each round.
	placesPerRound = 2
	// fading is what a round leaves of the shares before it.
	fading = 0.6
)

// shortlist adds a job's wishes to its short list, and drops the choices that it has long gone without.
func (m *Market) shortlist(j int) {
	w := &m.table.Wishes[j]
	if m.menus[j].idle {
		m.add(j, dense.Idle)
	}
	if w.Best.Priced < math.Inf(1) {
		m.add(j, w.Best.Choice)
	}
	for _, wish := range w.Places[:min(placesPerRound, len(w.Places))] {
		m.add(j, wish.Choice)
	}
	m.lists[j] = slices.DeleteFunc(m.lists[j], func(c column) bool { return c.picked < int32(m.rounds)-shelfLife })
	for i := range m.lists[j] {
		m.lists[j][i].share *= fading
	}
}

func (m *Market) add(j int, c dense.Choice) {
	job, row := &m.problem.Jobs[j], m.problem.Horizon+1
	col := column{pause: int32(c.Pause), place: int32(c.Place), picked: int32(m.rounds)}
	if c.Start != dense.None {
		col.from = int32(job.Places[c.Place].Pool*row + c.Start)
	}
	for i := range m.lists[j] {
		if old := &m.lists[j][i]; old.from == col.from && old.place == col.place && old.pause == col.pause {
			old.picked = col.picked
			return
		}
	}
	if c.Start == dense.None {
		col.cost = job.Cost(c)
	} else {
		mode := job.Mode(c.Pause, c.Place)
		col.cost, col.gpus = mode.Cost(c.Start), float64(job.Nodes*job.Places[c.Place].Takes)
		col.until = col.from + int32(min(mode.Length, m.problem.Horizon-c.Start))
	}
	if job.Held != nil {
		col.held = int32(job.Held.Pool*row + min(job.HeldUntil(c.Pause), m.problem.Horizon))
	}
	m.lists[j] = append(m.lists[j], col)
}

func (m *Market) choiceOf(c *column) dense.Choice {
	if c.place == dense.None {
		return dense.Choice{Pause: int(c.pause), Place: dense.None, Start: dense.None}
	}
	return dense.Choice{Pause: int(c.pause), Place: int(c.place), Start: int(c.from) % (m.problem.Horizon + 1)}
}

// pick lets every job take the cheapest of its short list at the given prices. It returns the bound
// that would follow if the lists were complete, and leaves demand less supply in excess.
func (m *Market) pick(prices, excess []float64) float64 {
	m.table.set(prices)
	clear(excess)
	sums, total, round := m.table.sums, m.settled, int32(m.rounds)
	for _, j := range m.movable {
		list, holds := m.lists[j], m.table.holds[j]
		best, least := 0, math.Inf(1)
		for i := range list {
			if v := list[i].priced(sums, holds); v < least {
				best, least = i, v
			}
		}
		c := &list[best]
		c.picked = round
		c.share++
		total += least
		excess[c.from] += c.gpus
		excess[c.until] -= c.gpus
		for _, s := range holds {
			excess[s.from] += s.gpus
			excess[s.end(c.held)] -= s.gpus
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
