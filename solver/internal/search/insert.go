package search

import (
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

// narrow drops the late starts that, by a few samples, cannot beat a score.
func (q *quote) narrow(score float64) {
	stride := 1 + q.horizon/16
	for keep := max(q.need.First, q.wished, q.mode.CalmFirst); q.need.Last-stride >= keep && q.at(q.need.Last-stride) >= score && q.at(q.need.Last) >= score; {
		q.need.Last -= stride
	}
}

// waste guesses the price of what a run leaves unusable on a node: short gaps beside it, and GPUs above it.
func (w *worker) waste(q *quote, window *timeline.Window, start int) float64 {
	if w.toll != nil {
		return w.toll.at(window.Node, start) + 0.1*tGapW*float64(min(int32(start)-window.Opens, tGapCap))*q.perSlot
	}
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
		if len(w.scope(job.Places[wish.Place].Pool)) < job.Nodes {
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
	nodes := w.scope(place.Pool)
	q := w.quote(j, pause, wish)
	if q.ceiling = min(q.ceiling, ceiling); q.need.First > q.need.Last {
		return
	}
	if len(nodes) > 32 {
		q.narrow(best.score)
	}
	w.windows = w.free.Windows(w.windows[:0], nodes, &q.need)
	c := dense.Choice{Pause: pause, Place: wish.Place}
	switch {
	case len(w.windows) < job.Nodes:
	case job.Nodes == 1:
		w.bidOnNodes(&q, c, best)
	case place.MaxRacks != 1:
		w.bidOnGang(&q, c, job.Nodes, place.MaxRacks, w.windows, nodes, best)
	default:
		for rest := w.windows; len(rest) >= job.Nodes; {
			rack, n := w.problem.Nodes[rest[0].Node].Rack, 1
			for n < len(rest) && int(rest[n].Node) < w.problem.Racks[rack].End {
				n++
			}
			if n >= job.Nodes {
				first, _ := slices.BinarySearch(nodes, rest[0].Node)
				last, _ := slices.BinarySearch(nodes, rest[n-1].Node)
				w.bidOnGang(&q, c, job.Nodes, 0, rest[:n], nodes[first:last+1], best)
			}
			rest = rest[n:]
		}
	}
}

// cheapest returns the best of the starts from first to last that are worth a look, and its score.
func (w *worker) cheapest(q *quote, first, last int) (int, float64) {
	score, later := q.at(first), first
	switch {
	case first < q.mode.CalmFirst && q.mode.CalmFirst <= min(last, q.mode.CalmLast):
		later = q.mode.CalmFirst
	case w.style.float:
		later = min(q.wished, last)
	}
	if later > first {
		if other := q.at(later); other < score {
			return later, other
		}
	}
	return first, score
}

func (w *worker) noise(q *quote, start int) float64 {
	return w.style.noise * w.chance() * q.perSlot * float64(min(q.mode.Length, q.horizon-start))
}

func (w *worker) bidOnNodes(q *quote, c dense.Choice, best *bid) {
	for i := range w.windows {
		window := &w.windows[i]
		var score float64
		if c.Start, score = w.cheapest(q, int(window.First), int(window.Last)); score >= best.score {
			continue
		}
		if score += w.waste(q, window, c.Start) + w.noise(q, c.Start); score < best.score {
			*best = bid{c, score, w.region.only(window.Node)}
		}
	}
}

// bidOnGang sweeps over the starts at which enough of the windows are open together.
func (w *worker) bidOnGang(q *quote, c dense.Choice, size, maxRacks int, windows []timeline.Window, nodes []int32, best *bid) {
	// Each key is a slot and then the index of a window, so that plain integers sort them.
	opens, closes := w.opens[:0], w.closes[:0]
	for i := range windows {
		opens, closes = append(opens, uint64(windows[i].First)<<32|uint64(i)), append(closes, uint64(windows[i].Last)<<32|uint64(i))
	}
	slices.Sort(opens)
	slices.Sort(closes)
	w.opens, w.closes = opens, closes
	slot := func(key uint64) int { return int(key >> 32) }
	rack := func(key uint64) int { return w.problem.Nodes[windows[uint32(key)].Node].Rack }
	opened, closed := 0, 0
	for opened < len(opens) {
		first := slot(opens[opened])
		for ; slot(closes[closed]) < first; closed++ {
			if maxRacks > 0 {
				w.count.Remove(rack(closes[closed]))
			}
		}
		for ; opened < len(opens) && slot(opens[opened]) == first; opened++ {
			if maxRacks > 0 {
				w.count.Add(rack(opens[opened]))
			}
		}
		if opened-closed < size || maxRacks > 0 && !w.count.Holds(size, maxRacks) {
			continue
		}
		// The gang fits for sure until the window closes that leaves too few, or any where racks bind.
		last := slot(closes[closed])
		if maxRacks == 0 {
			last = slot(closes[opened-size])
		}
		if opened < len(opens) {
			last = min(last, slot(opens[opened])-1)
		}
		var score float64
		if c.Start, score = w.cheapest(q, first, last); score >= best.score {
			continue
		}
		// The windows that opened last leave the shortest gaps.
		for i, left := opened-1, size; left > 0; i-- {
			if window := &windows[uint32(opens[i])]; int(window.Last) >= c.Start {
				score += w.waste(q, window, c.Start)
				left--
			}
		}
		if score += float64(size) * w.noise(q, c.Start); score < best.score {
			*best = bid{c, score, nodes}
		}
	}
	for ; maxRacks > 0 && closed < len(closes); closed++ {
		w.count.Remove(rack(closes[closed]))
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
		w.offers = append(w.offers, offer{window.Node, w.waste(&q, window, b.Start) + 1e-3*q.perSlot*idle})
	}
	w.pickNodes(job.Nodes, job.Places[b.Place].MaxRacks)
	w.set(j, b.Choice, w.picked)
}
