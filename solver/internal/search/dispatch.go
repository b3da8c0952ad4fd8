package search

import (
	"context"
	"slices"

	"dayahead/solver/internal/dense"
)

// dispatcher places waiting jobs as a scheduler would, slot by slot: whenever GPUs are free, they go to the job that
// bids best for them and fits (a non-delay schedule). A gang whose turn has come, but for which too few nodes are free,
// gets its earliest start after that, as in backfill.
//
// Placing a run only takes room, so a start that did not fit before never fits later. In the end no job could start
// earlier, which is what the rule on tiers asks. Each slot looks only at the nodes that have GPUs free.
type dispatcher struct {
	*earliestFinder
	bidder bidder
	// nodes are those of one pool that have a GPU free in the present slot. freeUntil has, for each number of GPUs, the
	// last slot up to which one of them has so many free. Both may overstate that while outdated is set.
	nodes     []int32
	freeUntil []int
	outdated  bool
	// surveyed is the pool and the slot that they are for.
	surveyed [2]int
}

// dispatch places jobs. If mustRun is set, a job takes a run in an own place even if it would rather have none, unless it may
// wait. It returns false if the context ends.
func (d *dispatcher) dispatch(ctx context.Context, jobs []int, mustRun bool) bool {
	d.commit()
	d.bidder.begin(ctx, jobs, mustRun)
	d.outdated = true
	d.searchedUpTo = map[jobInPlace]int{}
	for slot := range d.problem.Horizon {
		if ctx.Err() != nil {
			return false
		}
		if slot%d.bidder.periodSlots == 0 && !d.bidder.collect(slot/d.bidder.periodSlots) {
			break
		}
		for pool, bids := range d.bidder.bids {
			if len(bids) > 0 {
				d.serve(pool, slot)
			}
		}
	}
	return true
}

// serve gives out the GPUs of a pool that are free in a slot.
func (d *dispatcher) serve(pool, slot int) {
	d.survey(pool, slot)
	for _, b := range d.bidder.bids[pool] {
		if len(d.nodes) == 0 {
			return
		}
		j, place := int(b.job), int(b.place)
		job := &d.problem.Jobs[j]
		gpus, end := job.Places[place].GPUsPerNode, min(d.problem.Horizon, slot+int(b.length))
		if d.freeUntil[gpus] < end || d.Runs[j].Start != dense.None {
			continue
		}
		run := noInsertion
		switch {
		case job.Nodes > 1:
			d.survey(pool, slot)
			if d.freeUntil[gpus] >= end {
				run = d.runForGang(j, place, slot)
			}
		case d.usage.lastFull(j, slot, end) == dense.None:
			run = d.bestRunAt(j, place, slot, d.nodes)
			if run.Start == dense.None {
				d.survey(pool, slot)
			}
		}
		if run.Start != dense.None {
			d.applyInsertion(j, &run)
			d.commit()
			d.outdated = true
		}
	}
}

// runForGang returns a gang's earliest run in a place from a slot on. It returns noInsertion if the gang could start
// earlier in another own place, and must not wait.
func (d *dispatcher) runForGang(j, place, slot int) insertion {
	run := d.earliestIn(j, place, max(slot, d.predecessorsEnd(j)), d.problem.Horizon)
	mayWait := !d.bidder.mustRun || d.problem.Jobs[j].MayWait()
	if run.Start == dense.None || mayWait || d.earliestInOwnPlaces(j, slot, run.Start).Start == dense.None {
		return run
	}
	return noInsertion
}

// survey fills in nodes and freeUntil for a pool and a slot, unless they are up to date.
func (d *dispatcher) survey(pool, slot int) {
	if !d.outdated && d.surveyed == [2]int{pool, slot} {
		return
	}
	d.outdated, d.surveyed = false, [2]int{pool, slot}
	d.nodes, _ = d.vacancies.Throughout(d.nodes[:0], pool, 1, 1, slot, slot+1)
	size := d.problem.Pools[pool].GPUsPerNode
	d.freeUntil = slices.Grow(d.freeUntil[:0], size+1)[:size+1]
	clear(d.freeUntil)
	for _, node := range d.nodes {
		for gpus, until := range d.free.Descent(node, slot) {
			d.freeUntil[gpus] = max(d.freeUntil[gpus], until)
		}
	}
	for gpus := size - 1; gpus > 0; gpus-- {
		d.freeUntil[gpus] = max(d.freeUntil[gpus], d.freeUntil[gpus+1])
	}
}
