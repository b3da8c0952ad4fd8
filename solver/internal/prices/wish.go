package prices

import (
	"cmp"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
)

// wish finds a job's cheapest choice on a menu, at the table's prices. The bound rests on its missing none.
// If the menu is empty, that costs infinitely much.
func (t *Table) wish(j int, m *menu) {
	job, w := &t.problem.Jobs[j], &t.Wishes[j]
	idle := job.Cost(dense.Idle) + t.Hold(j, dense.None)
	if w.Best, w.Places = (Wish{dense.Idle, idle}), w.Places[:0]; !m.idle {
		w.Best.Priced = math.Inf(1)
	}
	first, last, paused := dense.None, dense.None, math.Inf(1)
	if job.Pausable() {
		first, last = job.Held.FirstPause, job.Held.LastPause
		stop := t.cheapestStop(j)
		if w.Stop, paused = stop.Pause, stop.Priced; m.stop {
			w.Best = cheaper(w.Best, stop)
		}
	}
	for place, reaches := range m.reaches {
		if len(reaches) == 0 {
			continue
		}
		best := t.cheapestRun(j, place, last, last, reaches, math.Inf(1))
		if last > first {
			best = cheaper(best, t.cheapestRun(j, place, first, first, reaches, best.Priced))
			best = t.cheapestBetween(j, place, first+1, last-1, reaches, best)
		}
		if best.Start != dense.None {
			w.Best, w.Places, paused = cheaper(w.Best, best), append(w.Places, best), min(paused, best.Priced)
		}
	}
	slices.SortFunc(w.Places, func(a, b Wish) int { return cmp.Compare(a.Priced, b.Priced) })
	other := idle
	if len(w.Places) > 1 {
		other = min(other, w.Places[1].Priced)
	}
	if w.Stake = max(0, other-w.Best.Priced); job.Pausable() {
		w.PauseLoss = max(0, paused-w.Best.Priced)
	}
}

func (t *Table) cheapestStop(j int) Wish {
	job, best := &t.problem.Jobs[j], Wish{Priced: math.Inf(1)}
	for pause := job.Held.FirstPause; pause <= job.Held.LastPause; pause++ {
		c := dense.Choice{Pause: pause, Place: dense.None, Start: dense.None}
		best = cheaper(best, Wish{c, job.Cost(c) + t.Hold(j, pause)})
	}
	return best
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
	least := t.cheapestRun(j, place, first, last, reaches, min(best.Priced, t.Wishes[j].Best.Priced))
	if first == last || least.Start == dense.None {
		return cheaper(best, least)
	}
	middle := (first + last) / 2
	best = t.cheapestBetween(j, place, first, middle, reaches, best)
	return t.cheapestBetween(j, place, middle+1, last, reaches, best)
}

// cheapestRun returns the cheapest start in a place after one pause, if it is under a ceiling. For a range of pauses
// it returns less than any of them costs: the nodes are given up at the first, and the work is done up to the last.
func (t *Table) cheapestRun(j, place, firstPause, lastPause int, reaches []reach, ceiling float64) Wish {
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
		for next := max(r.first, mode.Earliest); next <= r.last; {
			first, last := next, min(r.last, mode.LinearUntil(next))
			next = last + 1
			cost, slope := mode.Cost(first), 0.0
			if cost+extra >= ceiling {
				continue
			}
			if last > first {
				slope = (mode.Cost(last) - cost) / float64(last-first) / gpus
			}
			if start := cheapestStart(sums, first, last, mode.Length, slope, (ceiling-cost-extra)/gpus); start != dense.None {
				best.Start, best.Priced = start, mode.Cost(start)+gpus*(sums[min(start+mode.Length, horizon)]-sums[start])+extra
				ceiling = best.Priced
			}
		}
	}
	return best
}

// cheapestStart returns the start from first to last at which one GPU is cheapest, if each slot of
// delay costs slope, which is not negative. It returns dense.None if none is under the ceiling.
func cheapestStart(sums []float64, first, last, length int, slope, ceiling float64) int {
	const stride = 12
	best, horizon := dense.None, len(sums)-1
	for from := first; from <= last; from += stride {
		to, delay := min(from+stride-1, last), slope*float64(from-first)
		if delay >= ceiling {
			break
		}
		// Every start in this stride pays for the slots from its last start to its first end.
		if delay+sums[min(from+length, horizon)]-sums[to] >= ceiling {
			continue
		}
		for start := from; start <= to; start++ {
			if v := delay + sums[min(start+length, horizon)] - sums[start]; v < ceiling {
				best, ceiling = start, v
			}
			delay += slope
		}
	}
	return best
}
