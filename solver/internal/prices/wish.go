package prices

import (
	"cmp"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
)

// wish finds a job's cheapest choice of all at the table's prices. The bound rests on its missing none.
func (t *Table) wish(j int, reaches [][]reach) {
	job, w := &t.problem.Jobs[j], &t.Wishes[j]
	w.Best, w.Places = Wish{dense.Idle, job.Cost(dense.Idle) + t.Hold(j, dense.None)}, w.Places[:0]
	first, last := dense.None, dense.None
	if job.Pausable() {
		first, last, w.Paused = job.Held.FirstPause, job.Held.LastPause, math.Inf(1)
		for pause := first; pause <= last; pause++ {
			c := dense.Choice{Pause: pause, Place: dense.None, Start: dense.None}
			stop := Wish{c, job.Cost(c) + t.Hold(j, pause)}
			if stop.Priced < w.Paused {
				w.Stop = pause
			}
			w.consider(stop)
		}
	}
	for place := range job.Places {
		best := t.cheapestRun(j, place, first, first, reaches[place])
		if last > first {
			best = cheaper(best, t.cheapestRun(j, place, last, last, reaches[place]))
			w.consider(best)
			best = t.cheapestBetween(j, place, first+1, last-1, reaches[place], best)
		}
		if w.consider(best); best.Start != dense.None {
			w.Places = append(w.Places, best)
		}
	}
	slices.SortFunc(w.Places, func(a, b Wish) int { return cmp.Compare(a.Priced, b.Priced) })
}

func (w *Wishes) consider(wish Wish) {
	w.Best, w.Paused = cheaper(w.Best, wish), min(w.Paused, wish.Priced)
}

func cheaper(a, b Wish) Wish {
	if b.Priced < a.Priced {
		return b
	}
	return a
}

// cheapestBetween improves on best with the pauses from first to last, halving the range for as long
// as it might hold the job's cheapest choice.
func (t *Table) cheapestBetween(j, place, first, last int, reaches []reach, best Wish) Wish {
	if first > last {
		return best
	}
	least := t.cheapestRun(j, place, first, last, reaches)
	if first == last {
		return cheaper(best, least)
	}
	if least.Priced >= min(best.Priced, t.Wishes[j].Best.Priced) {
		return best
	}
	middle := (first + last) / 2
	best = t.cheapestBetween(j, place, first, middle, reaches, best)
	return t.cheapestBetween(j, place, middle+1, last, reaches, best)
}

// cheapestRun returns the cheapest start in a place after one pause. For a range of pauses it returns
// less than any of them costs: the nodes are given up at the first, and the work is done up to the last.
func (t *Table) cheapestRun(j, place, firstPause, lastPause int, reaches []reach) Wish {
	job, horizon := &t.problem.Jobs[j], t.problem.Horizon
	mode, extra := job.Mode(lastPause, place), t.Hold(j, firstPause)
	if firstPause != lastPause {
		mode.Earliest = job.Mode(firstPause, place).Earliest
		extra += job.LeastHeldCost(firstPause, lastPause) - job.HeldCost(lastPause)
	}
	sums, gpus := t.Sums(job.Places[place].Pool), float64(job.Nodes*job.Places[place].Takes)
	best := Wish{dense.Choice{Pause: lastPause, Place: place, Start: dense.None}, math.Inf(1)}
	for _, r := range reaches {
		if r.end < horizon {
			r.last = min(r.last, r.end-mode.Length)
		}
		for first := max(r.first, mode.Earliest); first <= r.last; {
			last := min(r.last, mode.LinearUntil(first))
			start := first
			if last > first {
				slope := (mode.Cost(last) - mode.Cost(first)) / float64(last-first) / gpus
				start += cheapestStart(sums, first, last, mode.Length, slope)
			}
			if priced := mode.Cost(start) + gpus*(sums[min(start+mode.Length, horizon)]-sums[start]) + extra; priced < best.Priced {
				best.Start, best.Priced = start, priced
			}
			first = last + 1
		}
	}
	return best
}

// cheapestStart returns how far after first one GPU is cheapest, if each slot of delay costs slope.
func cheapestStart(sums []float64, first, last, length int, slope float64) int {
	starts := sums[first : last+1]
	best, least, delay := 0, math.Inf(1), 0.0
	if first+length >= len(sums) {
		for i, before := range starts {
			if v := delay - before; v < least {
				best, least = i, v
			}
			delay += slope
		}
		return best
	}
	ends := sums[first+length:][:len(starts)]
	for i, before := range starts {
		if v := delay + ends[i] - before; v < least {
			best, least = i, v
		}
		delay += slope
	}
	return best
}
