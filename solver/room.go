package solver

import (
	"cmp"
	"slices"
	"sort"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/search"
	"dayahead/solver/internal/timeline"
)

// room works out what the pools have free now for each shape of gang, so that a wait can be explained.
type room struct {
	problem *dense.Problem
	// now has what neither a running job, a block nor an occupant takes in slot 0.
	now *timeline.Timeline
	// count is scratch space for holdsGang, and usable for survey.
	count   *timeline.RackCount
	usable  []int
	byShape map[dense.Shape]availability
}

// availability is what one or more pools have free now for a gang of some shape.
type availability struct {
	// gpus counts the free GPUs on the nodes that the gang may use, and nodes those nodes that have enough free.
	gpus, nodes int
	// fitsNow says that the free nodes make up the gang. fitsIfEmpty says that the pool's nodes would if all were free.
	fitsNow, fitsIfEmpty bool
	// lacking is set if the gang does not fit now, but would if only GPUs counted. It is a stock of which a node with enough
	// free GPUs is short.
	lacking *dense.Stock
	// nextBlock is set if the gang fits now, but runs into a block of whole nodes whichever free nodes it takes. It is the
	// first block that the gang meets on the nodes that stay unblocked longest.
	nextBlock *dense.Block
	// segment is the size of the gang's segments.
	segment int
	// open counts the nodes that the gang may use and that are not wholly blocked now. If some are so blocked, closedBy is
	// one of their blocks.
	open     int
	closedBy *dense.Block
}

// plus returns the availability in the pools of a and of b together.
func (a availability) plus(b availability) availability {
	sum := availability{
		gpus: a.gpus + b.gpus, nodes: a.nodes + b.nodes, fitsNow: a.fitsNow || b.fitsNow, fitsIfEmpty: a.fitsIfEmpty || b.fitsIfEmpty,
		lacking: cmp.Or(a.lacking, b.lacking), nextBlock: a.nextBlock, segment: max(a.segment, b.segment),
		open: a.open + b.open, closedBy: cmp.Or(a.closedBy, b.closedBy),
	}
	// Of the pools in which the gang fits now, the one whose block comes later counts.
	if !a.fitsNow || b.fitsNow && byStart(b.nextBlock, a.nextBlock) > 0 {
		sum.nextBlock = b.nextBlock
	}
	return sum
}

// byStart orders blocks by their start. Nil, which is no block, comes last.
func byStart(a, b *dense.Block) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return 1
	case b == nil:
		return -1
	}
	return a.From - b.From
}

func newRoom(p *dense.Problem) *room {
	r := &room{problem: p, now: timeline.New(p), count: timeline.NewRackCount(len(p.Racks), len(p.Nodes)), byShape: map[dense.Shape]availability{}}
	// The timeline leaves out a job that could vacate its nodes at once, but the job is on them now.
	for j := range p.Jobs {
		if job := &p.Jobs[j]; job.Pausable() && job.VacatesAt(job.Running.FirstPause) == 0 {
			r.now.MoveVacating(job.Running, 0, 1)
		}
	}
	return r
}

// afterFirstStarts returns the room that is left once a plan's runs of slot 0 have started.
func (r *room) afterFirstStarts(plan *search.Assignment) *room {
	left := &room{problem: r.problem, now: r.now.Clone(), count: r.count, byShape: map[dense.Shape]availability{}}
	for j, run := range plan.Runs {
		if run.Start == 0 {
			left.now.TakeNew(plan.Nodes(j), 0, 1, &r.problem.Jobs[j].Places[run.Place], 1)
		}
	}
	return left
}

// availabilityFor returns what is free for a job, summed over the place of its planned run and the places that need neither
// rent nor a copy of its data. A place that could not hold the gang even if empty is left out. Only fitsIfEmpty looks at
// all the job's places.
func (r *room) availabilityFor(job *dense.Job, planned search.Run) (all availability) {
	for i := range job.Places {
		place := &job.Places[i]
		a := r.availability(job, place)
		all.fitsIfEmpty = all.fitsIfEmpty || a.fitsIfEmpty
		if a.fitsIfEmpty && (place.OwnWithData || i == planned.Place) {
			all = all.plus(a)
		}
	}
	return all
}

// availability returns what one of a job's places has free for it.
func (r *room) availability(job *dense.Job, place *dense.Place) availability {
	shape := job.ShapeIn(place, job.Mask)
	a, known := r.byShape[shape]
	if !known {
		a = r.survey(shape, job.Mask)
		r.byShape[shape] = a
	}
	return a
}

// survey works out what the pool of a shape has free for it. mask marks the nodes that the gang may use, and nil allows all.
func (r *room) survey(shape dense.Shape, mask []bool) availability {
	a := availability{segment: shape.Racks.Segment}
	// usable are the nodes that could ever take the gang. withGPUs are those of them with enough GPUs free now, and
	// free those that lack nothing else either.
	usable, withGPUs, free := r.usable[:0], []int(nil), []int(nil)
	var lacking *dense.Stock
	for _, rack := range r.problem.Pools[shape.Pool].Racks {
		for node := r.problem.Racks[rack].First; node < r.problem.Racks[rack].End; node++ {
			if mask != nil && !mask[node] || shape.Demand != nil && r.isTooSmall(node, shape.Demand) {
				continue
			}
			usable = append(usable, node)
			if block := r.closingBlock(node); block != nil {
				a.closedBy = block
			} else {
				a.open++
			}
			gpus := max(0, int(r.now.Steps(int32(node))[0].Free))
			a.gpus += gpus
			if gpus < shape.GPUsPerNode {
				continue
			}
			withGPUs = append(withGPUs, node)
			if shortAt, stock := r.now.Shortage(int32(node), 0, shape.Demand); shortAt == 0 {
				lacking = stock
			} else {
				free = append(free, node)
			}
		}
	}
	r.usable = usable
	a.nodes = len(withGPUs)
	a.fitsIfEmpty = r.holdsGang(shape, usable)
	a.fitsNow = r.holdsGang(shape, free)
	if a.fitsNow {
		a.nextBlock = r.endOfLongestStay(shape, free)
	} else if r.holdsGang(shape, withGPUs) {
		a.lacking = lacking
	}
	return a
}

// closingBlock returns a block that takes the whole of a node now, or nil.
func (r *room) closingBlock(node int) *dense.Block {
	blocks := r.problem.Nodes[node].Blocks
	for i := range blocks {
		if blocks[i].Whole && blocks[i].From == 0 {
			return &blocks[i]
		}
	}
	return nil
}

// isTooSmall reports whether a node has too little of some stock for a demand, even when it is empty.
func (r *room) isTooSmall(node int, demand *dense.Demand) bool {
	return slices.ContainsFunc(r.problem.Nodes[node].Stocks, func(s int) bool {
		return demand.Of(&r.problem.Stocks[s]) > r.problem.Stocks[s].Size
	})
}

// holdsGang reports whether enough of the nodes can be chosen for a gang of the shape, within its rules on racks and segments.
func (r *room) holdsGang(shape dense.Shape, nodes []int) bool {
	if len(nodes) < shape.Nodes || shape.Racks == dense.AnyRacks {
		return len(nodes) >= shape.Nodes
	}
	for _, node := range nodes {
		r.count.Add(r.problem.Nodes[node].Rack)
	}
	holds := r.count.Holds(shape.Nodes, shape.Racks)
	for _, node := range nodes {
		r.count.Remove(r.problem.Nodes[node].Rack)
	}
	return holds
}

// endOfLongestStay returns the first block of whole nodes that a gang meets, if it takes those of the free nodes that are
// blocked last. For a gang of 2, and three nodes that are blocked from slot 10, from slot 30 and never, that is the block at 30.
// It returns nil if the gang can keep clear of all such blocks. free must hold the gang, and is reordered.
func (r *room) endOfLongestStay(shape dense.Shape, free []int) *dense.Block {
	next := make(map[int]*dense.Block)
	for _, node := range free {
		blocks := r.problem.Nodes[node].Blocks
		for i := range blocks {
			if blocks[i].Whole && byStart(&blocks[i], next[node]) < 0 {
				next[node] = &blocks[i]
			}
		}
	}
	if len(next) == 0 {
		return nil
	}
	slices.SortStableFunc(free, func(a, b int) int { return byStart(next[b], next[a]) })
	enough := sort.Search(len(free), func(last int) bool { return r.holdsGang(shape, free[:last+1]) })
	return next[free[enough]]
}
