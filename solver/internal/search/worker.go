package search

import (
	"math/rand/v2"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/timeline"
)

// worker makes moves on a board of its own, within a region. Its scratch lists are reused, so that a
// move allocates nothing.
type worker struct {
	board
	table *prices.Table
	// fixed is the timeline of what no plan can change.
	fixed  *timeline.Timeline
	region *region
	// whole makes the region of a worker that has the fleet to itself.
	whole  *split
	source rand.PCG
	random *rand.Rand

	style style
	// mending makes plain moves, without ejection chains, stakes and peaks. Those rest on good prices, and
	// slow a mending so much that a short re-plan of a crowded fleet leaves deadlines missed.
	mending bool
	// tolls is nil except while the large gangs are placed alone.
	tolls tolls
	// lifted are the jobs that the move has taken out.
	lifted        []ranked
	windows       []timeline.Window
	opens, closes []uint64
	ranges        [][2]int32
	// near has, by pool, the nodes around what the move has taken out.
	near    [][]int32
	offers  []offer
	racks   []rackOffer
	picked  []int32
	touched []int32
	// isTouched and lost are by node. The latter is what was stranded before the move.
	isTouched []bool
	lost      []float64
	count     *timeline.RackCount
}

// ranked is a job with a key to sort by.
type ranked struct {
	job int
	key float64
}

func newWorker(p *dense.Problem, table *prices.Table, fixed *timeline.Timeline) *worker {
	w := &worker{
		board: newBoard(p, fixed), table: table, fixed: fixed, whole: newSplit(p),
		lost: make([]float64, len(p.Nodes)), isTouched: make([]bool, len(p.Nodes)), count: timeline.NewRackCount(len(p.Racks), len(p.Nodes)), near: make([][]int32, len(p.Pools)),
	}
	w.random = rand.New(&w.source)
	return w
}

// takeWhole gives the worker all the fleet, the jobs that are not frozen, and the plain style.
func (w *worker) takeWhole(frozen []bool) {
	w.region = w.whole.divide(1, w.Assignment, w.table, frozen, w.random)[0]
	w.style = style{price: 1}
}

// chance returns a number in [0, 1).
func (w *worker) chance() float64 { return float64(w.source.Uint64()>>11) / (1 << 53) }

// below returns a number in [0, n).
func (w *worker) below(n int) int { return int((w.source.Uint64() >> 32) * uint64(n) >> 32) }
