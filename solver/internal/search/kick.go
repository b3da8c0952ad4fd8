package search

import (
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

// A job that has to make way is taken to lose these shares of its price, and of its stake in the place.
const evictionLoss, stakeLoss = 0.1, 0.3

// someWish returns one of the job's wishes in the region, mostly a cheap one, or nil.
func (w *worker) someWish(j int) *prices.Wish {
	job, wishes := &w.problem.Jobs[j], w.table.Wishes[j].Places
	var found *prices.Wish
	for i := range wishes {
		if len(w.region.pools[job.Places[wishes[i].Place].Pool].nodes) >= job.Nodes {
			if found = &wishes[i]; w.below(2) == 0 {
				break
			}
		}
	}
	return found
}

// kick puts a job where prices want it, and takes out whoever is in its way. This is how a gang gets
// racks that no small ruin would clear. It returns false if it finds no such place.
func (w *worker) kick(j int) bool {
	wish := w.someWish(j)
	if wish == nil {
		return false
	}
	w.lift(j)
	w.takeOutChain(j)
	if !w.force(j, wish) {
		return false
	}
	// The jobs that came after it in its old place may now do better.
	was := w.saved[0]
	for i := was.from; i < was.until; i++ {
		w.ruinNode(w.savedNodes[i], was.run.Start, w.problem.Horizon, false, w.problem.Jobs[j].Nodes, len(w.lifted)+1)
	}
	w.invite()
	return true
}

// reprieve lets a paused job run on, and takes out the runs that are then in its way, latest first.
// It returns false if one of them may not move.
func (w *worker) reprieve(j int) bool {
	job := &w.problem.Jobs[j]
	from := job.HeldUntil(w.Runs[j].Pause)
	w.set(j, dense.Idle, nil)
	for _, node := range job.Held.Nodes {
		for {
			last := dense.None
			for _, guest := range w.guests[node] {
				if run := &w.Runs[guest]; w.overfills(node, run, from, job.Held.Full) && (last == dense.None || run.Start > w.Runs[last].Start) {
					last = int(guest)
				}
			}
			if last == dense.None {
				break
			}
			if !w.region.owns(last) {
				return false
			}
			w.takeOut(last)
		}
	}
	w.takeOutChain(j)
	w.evictFromCaps(j)
	return true
}

// overfills reports whether a new run is on a node while that is overfull, between two slots.
func (w *worker) overfills(node int32, run *Run, from, until int) bool {
	return w.free.FreeUntil(node, max(from, run.Start), 0) < min(run.End, until, w.problem.Horizon)
}

// force places a lifted job near its wish, at the best of some starts.
func (w *worker) force(j int, wish *prices.Wish) bool {
	const tries = 2
	job := &w.problem.Jobs[j]
	_, lastPause := w.bestWithoutRun(j)
	q := w.quote(j, min(wish.Pause, lastPause), wish)
	c := dense.Choice{Pause: min(wish.Pause, lastPause), Place: wish.Place, Start: dense.None}
	least := math.Inf(1)
	for range tries {
		start := w.someStart(j, wish.Place, &q)
		if start < q.need.First || start > q.need.Last {
			continue
		}
		if score := q.at(start) + w.harm(j, wish.Place, &q, start); score < least {
			c.Start, least = start, score
			w.touched = append(w.touched[:0], w.picked...)
		}
	}
	if c.Start == dense.None {
		return false
	}
	if job.Held != nil {
		w.set(j, dense.Choice{Pause: c.Pause, Place: dense.None, Start: dense.None}, nil)
	}
	for _, node := range w.touched {
		if !w.evict(node, c.Start, &q) {
			return false
		}
	}
	w.set(j, c, w.touched)
	w.evictFromCaps(j)
	return true
}

// someStart returns the wished start, the last on time, or one near them at which some node comes free.
func (w *worker) someStart(j, place int, q *quote) int {
	start := q.wished
	switch w.below(4) {
	case 0:
		return max(start, q.need.First, w.below(2)*w.problem.Checkpoint)
	case 1:
		last := q.mode.LastSafe()
		if last < max(q.need.First, w.problem.Checkpoint) || w.below(4) == 0 {
			last = q.mode.LastOnTime()
		}
		if last >= q.need.First && last <= q.need.Last {
			return q.need.First + w.below(last-q.need.First+1)
		}
		start = w.below(q.horizon)
	default:
		spread := 1 + w.below(q.horizon/4+1)
		start += w.below(2*spread) - spread
	}
	nodes := w.region.pools[w.problem.Jobs[j].Places[place].Pool].nodes
	node, nearest := nodes[w.below(len(nodes))], 0
	consider := func(end int) {
		if end < q.horizon && abs(end-start) < abs(nearest-start) {
			nearest = end
		}
	}
	for _, s := range w.free.Steps(node) {
		consider(int(s.At))
	}
	for _, guest := range w.guests[node] {
		consider(w.Runs[guest].End)
	}
	for _, host := range w.hosts[node] {
		consider(w.problem.Jobs[host].Held.Full)
	}
	return max(nearest, q.need.First)
}

func abs(n int) int { return max(n, -n) }

// harm picks the nodes on which a run would hurt others least, and returns how much.
func (w *worker) harm(j, place int, q *quote, start int) float64 {
	job := &w.problem.Jobs[j]
	need := q.need
	need.First, need.Last = start, start
	w.windows, w.offers = w.fixed.Windows(w.windows[:0], w.region.pools[job.Places[place].Pool].nodes, &need), w.offers[:0]
	if w.work += 6 * len(w.windows); len(w.windows) < job.Nodes {
		return math.Inf(1)
	}
	for i := range w.windows {
		if harm := w.harmOn(w.windows[i].Node, q, start); harm < math.Inf(1) {
			w.offers = append(w.offers, offer{w.windows[i].Node, harm + 2*w.noise(q, start)})
		}
	}
	return w.pickNodes(job.Nodes, job.Places[place].MaxRacks)
}

// harmOn guesses the cost of clearing one node: its share of what each evicted job loses, and the gap
// that is left before the run.
func (w *worker) harmOn(node int32, q *quote, start int) float64 {
	harm, end, busyUntil := 0.0, start+q.mode.Length, w.fixed.FreeSince(node, start, q.need.GPUs)
	for _, guest := range w.guests[node] {
		j, run := int(guest), &w.Runs[guest]
		switch {
		case run.End <= start:
			busyUntil = max(busyUntil, run.End)
		case run.Start >= end:
		case !w.region.owns(j) || w.isSaved[j]:
			return math.Inf(1)
		default:
			job := &w.problem.Jobs[j]
			loss := evictionLoss * w.table.Run(j, run.Place, run.Start, run.End) / float64(job.Nodes)
			if job.HasDeadline || job.Nodes > 8 {
				loss *= 3
			}
			harm += loss + stakeLoss*w.stake(j, run.Place)/float64(job.Nodes)
		}
	}
	if w.tolls != nil {
		harm += w.tolls.at(node, start)
	}
	for _, host := range w.hosts[node] {
		j, job := int(host), &w.problem.Jobs[host]
		until := job.HeldUntil(w.Runs[j].Pause)
		switch {
		case until <= start:
			busyUntil = max(busyUntil, until)
		case !w.region.owns(j) || w.isSaved[j]:
			return math.Inf(1)
		default:
			wishes := &w.table.Wishes[j]
			loss := wishes.PauseLoss + evictionLoss*w.table.Hold(j, dense.None)
			if w.style.wary && job.HasDeadline {
				stop := dense.Choice{Pause: job.Held.FirstPause, Place: dense.None, Start: dense.None}
				loss += (job.Cost(stop) - w.problem.Currency(w.Runs[j].Cost)) / 4
			}
			harm += loss / float64(job.Nodes)
			busyUntil = max(busyUntil, min(start, job.HeldUntil(job.Held.LastPause)))
		}
	}
	harm += q.perPeak * (q.peaks[start] - q.peaks[min(start, busyUntil)])
	if w.tolls != nil {
		return harm
	}
	return harm + gapLoss*float64(min(start-busyUntil, 3*longestGap))*q.perSlot
}

// evict takes jobs off a node until the run fits there. It returns false if it still does not.
func (w *worker) evict(node int32, start int, q *quote) bool {
	end := start + q.mode.Length
	for _, j := range slices.Backward(w.guests[node]) { // taking one out reorders those after it
		if w.Runs[j].End > start && w.Runs[j].Start < end && !w.free.Fits(node, start, &q.need) {
			w.takeOut(int(j))
		}
	}
	for !w.free.Fits(node, start, &q.need) {
		cheapest, least := dense.None, math.Inf(1)
		for _, host := range w.hosts[node] {
			j, wishes := int(host), &w.table.Wishes[host]
			if w.isSaved[j] || !w.region.owns(j) || w.problem.Jobs[j].HeldUntil(w.Runs[j].Pause) <= start {
				continue
			}
			if loss := wishes.PauseLoss * (1 + w.chance()); loss < least {
				cheapest, least = j, loss
			}
		}
		if cheapest == dense.None {
			return false
		}
		w.takeOut(cheapest)
	}
	return true
}

// stake returns what a job loses, at the prices, if it cannot have its wish in one place.
func (w *worker) stake(j, place int) float64 {
	wishes := &w.table.Wishes[j]
	if w.mending || place != wishes.Best.Place {
		return 0
	}
	return wishes.Stake
}
