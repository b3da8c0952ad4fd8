package search

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/timeline"
)

// worker makes moves for one thread, on a state of its own and within one region of the fleet. A move is one step of
// the search: it removes a few jobs from the plan and inserts them again.
type worker struct {
	state
	table *prices.Table
	// fixedTimeline has the GPUs that the blocks and the running jobs leave free, if every job is paused as early as it
	// may be.
	fixedTimeline *timeline.Timeline
	region        *region
	// ownPartition makes the region when the worker has the whole fleet to itself.
	ownPartition *partition
	// random draws from source.
	source rand.PCG
	random *rand.Rand

	// options are those of the present move.
	options moveOptions
	// repairing is set during the quick repair of a plan. It turns off three refinements: ejection chains, a job's
	// regret at losing its best pool, and the price of stranded GPUs. Those need good prices, and slow the moves so
	// much that a short replan of a crowded fleet would leave deadlines missed.
	repairing bool
	// pausePenalties has, by node, what the running jobs lose if a large job takes the node. It is nil except while a
	// new plan has only its large jobs placed.
	pausePenalties pausePenalties
	// log, if set, takes each move that is accepted.
	log *moveLog
	// removed are the jobs that the present move has removed, and must insert again.
	removed []keyedJob
	// localNodes has, by pool, the nodes around those that the present move has changed.
	localNodes [][]int32
	// strandingLossBefore has, by node, the loss from stranded GPUs before the present move. GPUs are stranded if they
	// are free during a peak of the prices but taken later, so that no long run can use them.
	strandingLossBefore []float64

	// The rest is scratch space. It is reused, so that a move allocates nothing.

	// windows is the result of findWindows, and capStarts is used within it.
	windows   []timeline.Window
	capStarts []slotRange
	// opens and closes are the sorted events of tryGang.
	opens, closes []uint64
	// scoredNodes is the input of pickNodes, scoredRacks is used within it, and pickedNodes is its result.
	scoredNodes []scoredNode
	scoredRacks []scoredRack
	pickedNodes []int32
	rackCount   *timeline.RackCount
	// nodeList is a list of nodes for whichever step needs one. isListed marks the nodes that listNodes has put in it.
	nodeList []int32
	isListed []bool
}

func newWorker(p *dense.Problem, table *prices.Table, fixed *timeline.Timeline) *worker {
	w := &worker{
		state:               newState(p, fixed),
		table:               table,
		fixedTimeline:       fixed,
		ownPartition:        newPartition(p),
		localNodes:          make([][]int32, len(p.Pools)),
		strandingLossBefore: make([]float64, len(p.Nodes)),
		rackCount:           timeline.NewRackCount(len(p.Racks), len(p.Nodes)),
		isListed:            make([]bool, len(p.Nodes)),
	}
	w.random = rand.New(&w.source)
	return w
}

// useWholeFleet gives the worker a region of all nodes and of all movable jobs, less those marked in excluded,
// which may be nil. It also resets the options.
func (w *worker) useWholeFleet(excluded []bool) {
	w.region = w.ownPartition.divide(1, w.Assignment, w.table, excluded, w.random)[0]
	w.options = moveOptions{priceScale: 1}
}

// uniform returns a random number in [0, 1).
func (w *worker) uniform() float64 { return float64(w.source.Uint64()>>11) / (1 << 53) }

// intN returns a random integer in [0, n), or 0 if n is 0.
func (w *worker) intN(n int) int { return int((w.source.Uint64() >> 32) * uint64(n) >> 32) }

// keyedJob is a job with a key to sort by.
type keyedJob struct {
	job int
	key float64
}

// sortByKey puts the lowest key first, and keeps the order of equal keys.
func sortByKey(jobs []keyedJob) {
	slices.SortStableFunc(jobs, func(a, b keyedJob) int { return cmp.Compare(a.key, b.key) })
}
