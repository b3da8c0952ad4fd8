package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
)

// bid says how much a waiting job wants to start in one pool in the present period, a few slots of a dispatch.
type bid struct {
	job, place, length int32
	// loss is the job's priced cost if it starts now, less its least priced cost if it starts in a later period or
	// never, for each of its GPUs. It is negative for a job that would lose by waiting. The least loss goes first.
	loss float32
}

// bidder works out the bids of some waiting jobs, period by period.
type bidder struct {
	*worker
	jobs []int
	// mustRun says that a job bids for each of its own places, even if it would rather have no run, unless it may wait.
	mustRun bool
	// later has a row of periods+1 entries for each of the jobs: its least priced cost from each period on.
	later []float32
	// There are periods periods, of periodSlots slots each.
	periods, periodSlots int
	// bids are by pool, with the least loss first.
	bids [][]bid
	// smallJobHandicap is added to the loss of a job that takes only a part of a node, and noise is the most that is added
	// at random to any loss. Both are prices of a GPU.
	smallJobHandicap, noise float64
}

// begin makes some jobs the bidders. If the context ends, the bidder is of no further use.
func (b *bidder) begin(ctx context.Context, jobs []int, mustRun bool) {
	p := b.problem
	b.jobs, b.mustRun = append(b.jobs[:0], jobs...), mustRun
	b.periodSlots = (p.Horizon + mostPeriods - 1) / mostPeriods
	b.periods = (p.Horizon + b.periodSlots - 1) / b.periodSlots
	size := len(jobs) * (b.periods + 1)
	b.later = slices.Grow(b.later[:0], size)[:size]
	for i, j := range jobs {
		if ctx.Err() != nil {
			return
		}
		if i > 0 && p.Jobs[jobs[i-1]].FirstLike == p.Jobs[j].FirstLike {
			copy(b.laterCosts(i), b.laterCosts(i-1))
		} else {
			b.findLaterCosts(j, b.laterCosts(i))
		}
	}
}

func (b *bidder) laterCosts(i int) []float32 { return b.later[i*(b.periods+1):][:b.periods+1] }

// findLaterCosts fills in a job's row of later. It looks only at the first possible start in each period.
func (b *bidder) findLaterCosts(j int, row []float32) {
	job, horizon := &b.problem.Jobs[j], b.problem.Horizon
	deferred := float32(job.Cost(dense.NoChange))
	for period := range row {
		row[period] = deferred
	}
	for place := range job.Places {
		mode, tariff := job.Mode(dense.None, place), b.table.Tariff(j, place)
		least := float32(math.Inf(1))
		for period := b.periods - 1; period >= 0; period-- {
			if start := max(period*b.periodSlots, mode.Earliest); start < min(horizon, (period+1)*b.periodSlots) {
				least = min(least, float32(mode.Cost(start)+tariff.Price(start, min(horizon, start+mode.Length))))
			}
			row[period] = min(row[period], least)
		}
	}
}

// collect fills in the bids for a period. It reports whether any of the jobs is still without a run.
func (b *bidder) collect(period int) (anyLeft bool) {
	for pool := range b.bids {
		b.bids[pool] = b.bids[pool][:0]
	}
	for i, j := range b.jobs {
		if b.Runs[j].Start == dense.None {
			anyLeft = true
			b.addBids(j, period*b.periodSlots, float64(b.laterCosts(i)[period+1]))
		}
	}
	for _, bids := range b.bids {
		slices.SortFunc(bids, func(x, y bid) int {
			if x.loss != y.loss {
				return cmp.Compare(x.loss, y.loss)
			}
			return int(x.job - y.job)
		})
	}
	return anyLeft
}

// addBids adds a job's bids for the period that begins at a slot. laterCost is its least priced cost after the period.
func (b *bidder) addBids(j, slot int, laterCost float64) {
	job, horizon := &b.problem.Jobs[j], b.problem.Horizon
	slot, periodEnd := max(slot, b.predecessorsEnd(j)), min(slot+b.periodSlots, horizon)
	for place := range job.Places {
		at, mode := &job.Places[place], job.Mode(dense.None, place)
		start := max(slot, mode.Earliest)
		if start >= periodEnd {
			continue
		}
		cost := mode.Cost(start)
		loss := (cost + b.table.RunPrice(j, place, start, start+mode.Length) - laterCost) / float64(job.GPUs)
		// Idle GPUs of an own place are better used than not. Rent and copies must pay for themselves.
		wantsRun := loss <= 0 || at.OwnWithData && cost <= b.problem.ToCurrency(b.Runs[j].Cost)
		if !wantsRun && (!b.mustRun || !at.OwnWithData || job.MayWait()) {
			continue
		}
		if at.GPUsPerNode < b.problem.Pools[at.Pool].GPUsPerNode {
			loss += b.smallJobHandicap
		}
		loss += b.noise * b.uniform()
		b.bids[at.Pool] = append(b.bids[at.Pool], bid{int32(j), int32(place), int32(min(mode.Length, horizon)), float32(loss)})
	}
}
