package search

import (
	"cmp"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/timeline"
)

// bid is the best choice found so far for the job being inserted.
type bid struct {
	dense.Choice
	// score is the priced cost, with waste and noise.
	score float64
	// nodes are those among which the run's lie: one node, a rack's, or the pool's.
	nodes []int32
}

// quote scores the runs of one job in one mode.
type quote struct {
	mode dense.Mode
	need timeline.Need
	sums []float64
	// gpus is the run's GPUs, and hold the price of the present nodes, both scaled by the style.
	gpus, hold float64
	// wished is the start that prices favour. ceiling is the job's cost without a run, which a run must beat.
	wished  int
	ceiling float64
	// perSlot is about what the run pays for a slot on one node.
	perSlot float64
	horizon int
	soonest bool
}

func (w *worker) quote(j, pause int, wish *prices.Wish) quote {
	job := &w.problem.Jobs[j]
	place := &job.Places[wish.Place]
	q := quote{
		mode: job.Mode(pause, wish.Place), sums: w.table.Sums(place.Pool), wished: wish.Start, horizon: w.problem.Horizon,
		gpus: w.style.price * float64(job.Nodes*place.Takes), hold: w.style.price * w.table.Hold(j, pause), ceiling: math.Inf(1),
	}
	q.need = w.need(j, wish.Place, &q.mode)
	q.perSlot = float64(place.Takes) * (q.sums[q.horizon]/float64(q.horizon) + 1e-4)
	if q.soonest = w.style.soonest; q.soonest {
		q.perSlot, q.ceiling = 0, job.Cost(dense.Idle)
	}
	return q
}

// at returns the priced cost of a start, or infinity where no run would be better.
func (q *quote) at(start int) float64 {
	cost := q.mode.Cost(start)
	if q.soonest {
		return float64(start) + cost/(2*(cost+q.ceiling)+1)
	}
	if cost > q.ceiling {
		return math.Inf(1)
	}
	return cost + q.hold + q.gpus*(q.sums[min(start+q.mode.Length, q.horizon)]-q.sums[start])
}

// waste guesses the price of what a run leaves unusable on a node: short gaps beside it, and GPUs above it.
func (q *quote) waste(window *timeline.Window, start int) float64 {
	gaps := min(int32(start)-window.Opens, tGapCap)
	if int(window.Closes) < q.horizon {
		gaps += min(window.Closes-int32(start+q.mode.Length), tGapCap)
	}
	waste := tGapW * float64(gaps)
	if spare := int(window.Free) - q.need.GPUs; spare > 0 {
		waste += tSlackW * float64(min(q.mode.Length, q.horizon-start)) * float64(spare) / float64(window.Free)
	}
	return waste * q.perSlot
}

// insert gives a lifted job its best choice in the region. Unless eager, it leaves the job without a
// run if that is cheaper at the prices, so that jobs which gain more can have the room.
func (w *worker) insert(j int, eager bool) {
	job := &w.problem.Jobs[j]
	idle, lastPause := w.bestWithoutRun(j)
	best, ceiling := idle, job.Cost(idle.Choice)
	if eager {
		best.score = math.Inf(1)
	}
	wishes := w.table.Wishes[j].Places
	for i := range wishes {
		wish := &wishes[i]
		if wish.Priced*w.style.price >= best.score {
			break
		}
		if len(w.region.pools[job.Places[wish.Place].Pool].nodes) == 0 {
			continue
		}
		pause := min(wish.Pause, lastPause)
		if job.Held != nil && w.below(8) == 0 {
			pause = job.Held.FirstPause + w.below(lastPause-job.Held.FirstPause+1)
		}
		w.bidIn(j, pause, wish, ceiling, &best)
		if pause != lastPause && idle.Pause != dense.None {
			w.bidIn(j, lastPause, wish, ceiling, &best)
		}
	}
	switch {
	case best.Start != dense.None:
		w.place(j, &best)
	case idle.Choice != w.Runs[j].Choice:
		w.set(j, idle.Choice, nil)
	}
}

// bestWithoutRun returns the best that a lifted job can do with no new run, and its latest possible pause.
func (w *worker) bestWithoutRun(j int) (best bid, lastPause int) {
	job := &w.problem.Jobs[j]
	best.Choice, lastPause = dense.Idle, dense.None
	if job.Held == nil {
		best.score = job.Cost(dense.Idle)
		return best, lastPause
	}
	until := w.canHoldUntil(j)
	lastPause = min(job.Held.LastPause, until-w.problem.Checkpoint)
	best.score = math.Inf(1)
	for i, pause := range [...]int{dense.None, lastPause, job.Held.FirstPause} {
		c := dense.Choice{Pause: pause, Place: dense.None, Start: dense.None}
		if score := job.Cost(c) + w.style.price*w.table.Hold(j, pause); score < best.score && (i > 0 || until == job.Held.Full) {
			best.Choice, best.score = c, score
		}
	}
	return best, lastPause
}

// bidIn raises the bid with the job's runs in one place after one pause.
func (w *worker) bidIn(j, pause int, wish *prices.Wish, ceiling float64, best *bid) {
	job := &w.problem.Jobs[j]
	place := &job.Places[wish.Place]
	pool := &w.region.pools[place.Pool]
	q := w.quote(j, pause, wish)
	if q.ceiling = min(q.ceiling, ceiling); q.need.First > q.need.Last || len(pool.nodes) < job.Nodes {
		return
	}
	w.windows = w.free.Windows(w.windows[:0], pool.nodes, &q.need)
	c := dense.Choice{Pause: pause, Place: wish.Place}
	switch {
	case len(w.windows) < job.Nodes:
	case job.Nodes == 1:
		w.bidOnNodes(&q, c, best)
	case place.MaxRacks != 1:
		w.bidOnGang(&q, c, job.Nodes, place.MaxRacks, w.windows, pool.nodes, best)
	default:
		for rest := w.windows; len(rest) >= job.Nodes; {
			rack, n := w.problem.Nodes[rest[0].Node].Rack, 1
			for n < len(rest) && int(rest[n].Node) < w.problem.Racks[rack].End {
				n++
			}
			if n >= job.Nodes {
				w.bidOnGang(&q, c, job.Nodes, 0, rest[:n], w.region.racks[rack], best)
			}
			rest = rest[n:]
		}
	}
}

// later returns the start after first, and up to last, that is also worth a look, or first if there is none.
func (w *worker) later(q *quote, first, last int) int {
	switch {
	case first < q.mode.CalmFirst && q.mode.CalmFirst <= min(last, q.mode.CalmLast):
		return q.mode.CalmFirst
	case w.style.float:
		return max(first, min(q.wished, last))
	}
	return first
}

func (w *worker) noise(q *quote, start int) float64 {
	return w.style.noise * w.chance() * q.perSlot * float64(min(q.mode.Length, q.horizon-start))
}

func (w *worker) bidOnNodes(q *quote, c dense.Choice, best *bid) {
	for i := range w.windows {
		window := &w.windows[i]
		c.Start = int(window.First)
		score := q.at(c.Start)
		if start := w.later(q, c.Start, int(window.Last)); start != c.Start {
			if other := q.at(start); other < score {
				c.Start, score = start, other
			}
		}
		if score >= best.score {
			continue
		}
		if score += q.waste(window, c.Start) + w.noise(q, c.Start); score < best.score {
			*best = bid{c, score, w.region.only(window.Node)}
		}
	}
}

// bidOnGang sweeps over the starts at which enough of the windows are open together.
func (w *worker) bidOnGang(q *quote, c dense.Choice, size, maxRacks int, windows []timeline.Window, nodes []int32, best *bid) {
	w.ends = append(w.ends[:0], windows...)
	slices.SortFunc(windows, func(a, b timeline.Window) int { return cmp.Compare(a.First, b.First) })
	slices.SortFunc(w.ends, func(a, b timeline.Window) int { return cmp.Compare(a.Last, b.Last) })
	opened, closed := 0, 0
	for opened < len(windows) {
		first := windows[opened].First
		for ; opened < len(windows) && windows[opened].First == first; opened++ {
			w.count.Add(w.problem.Nodes[windows[opened].Node].Rack)
		}
		for ; w.ends[closed].Last < first; closed++ {
			w.count.Remove(w.problem.Nodes[w.ends[closed].Node].Rack)
		}
		if !w.count.Holds(size, maxRacks) {
			continue
		}
		c.Start = int(first)
		score, last := q.at(c.Start), w.ends[closed].Last
		if opened < len(windows) {
			last = min(last, windows[opened].First-1)
		}
		if start := w.later(q, c.Start, int(last)); start != c.Start {
			if other := q.at(start); other < score {
				c.Start, score = start, other
			}
		}
		if score >= best.score {
			continue
		}
		// The windows that opened last leave the shortest gaps.
		for i, left := opened-1, size; left > 0; i-- {
			if int(windows[i].Last) >= c.Start {
				score += q.waste(&windows[i], c.Start)
				left--
			}
		}
		if score += float64(size) * w.noise(q, c.Start); score < best.score {
			*best = bid{c, score, nodes}
		}
	}
	for _, window := range w.ends[closed:] {
		w.count.Remove(w.problem.Nodes[window.Node].Rack)
	}
}

// place carries out a bid, on the nodes where the run wastes least.
func (w *worker) place(j int, b *bid) {
	job := &w.problem.Jobs[j]
	if len(b.nodes) == job.Nodes {
		w.set(j, b.Choice, b.nodes)
		return
	}
	q := w.quote(j, b.Pause, &prices.Wish{Choice: b.Choice})
	q.need.First, q.need.Last = b.Start, b.Start
	w.windows, w.offers = w.free.Windows(w.windows[:0], b.nodes, &q.need), w.offers[:0]
	for i := range w.windows {
		window := &w.windows[i]
		idle := float64(b.Start - int(window.Opens))
		w.offers = append(w.offers, offer{window.Node, q.waste(window, b.Start) + 1e-3*q.perSlot*idle})
	}
	w.pickNodes(job.Nodes, job.Places[b.Place].MaxRacks)
	w.set(j, b.Choice, w.picked)
}
