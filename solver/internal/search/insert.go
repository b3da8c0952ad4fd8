package search

import (
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

// bid is the best choice found so far for the job being inserted.
type bid struct {
	dense.Choice
	// score is the priced cost, with waste and noise.
	score float64
	// nodes are those among which the run's lie: one node, a rack's, or the pool's.
	nodes []int32
}

// insert gives a lifted job its best choice in the region. Unless eager, it leaves the job without a
// run if that is cheaper at the prices, so that jobs which gain more can have the room.
func (w *worker) insert(j int, eager bool) {
	job := &w.problem.Jobs[j]
	idle, lastPause := w.bestWithoutRun(j)
	best, ceiling := idle, job.Cost(idle.Choice)
	if eager || w.tolls != nil && !w.table.Allows(j, idle.Choice, 0) {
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
	for i, pause := range [...]int{dense.None, lastPause, job.Held.FirstPause, min(lastPause, w.table.Wishes[j].Stop)} {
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
	w.findWindows(j, nodes, &q.need)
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

func (w *worker) bidOnNodes(q *quote, c dense.Choice, best *bid) {
	for i := range w.windows {
		window := &w.windows[i]
		var score float64
		if c.Start, score = w.cheapest(q, int(window.First), int(window.Last)); score-q.refund(c.Start) >= best.score {
			continue
		}
		if score += w.waste(q, window, c.Start) + w.noise(q, c.Start); score < best.score {
			*best = bid{c, score, w.region.only(window.Node)}
		}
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
	w.work += 4 * len(w.windows)
	for i := range w.windows {
		window := &w.windows[i]
		idle := float64(b.Start - int(window.Opens))
		w.offers = append(w.offers, offer{window.Node, w.waste(&q, window, b.Start) + 1e-3*q.perSlot*idle})
	}
	w.pickNodes(job.Nodes, job.Places[b.Place].MaxRacks)
	w.set(j, b.Choice, w.picked)
}
