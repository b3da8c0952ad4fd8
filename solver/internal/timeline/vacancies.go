package timeline

import (
	"math"
	"math/bits"
	"slices"
)

// Vacancies index a timeline by slot: they say which nodes of a pool have some number of GPUs free. On a busy cluster
// those are few, so the earliest start of a run is found without a look at every node.
//
// They do not follow the timeline by themselves. Call Update for each node that has changed.
type Vacancies struct {
	timeline *Timeline
	// byPool has a table for each number of GPUs that has been asked for.
	byPool [][]vacancyTable
	// common is scratch space for Throughout.
	common []nodeGroup
}

// vacancyTable says when the nodes of one pool have at least gpus free. The nodes are in groups of 64, from the pool's
// first on. Each group has a row of words, one for each slot, in which a set bit stands for a vacant node.
type vacancyTable struct {
	gpus int32
	rows []uint64
}

// nodeGroup is some nodes of the group with the given index.
type nodeGroup struct {
	index int
	nodes uint64
}

const groupSize = 64

// NewVacancies returns the vacancies of a timeline.
func NewVacancies(t *Timeline) *Vacancies {
	return &Vacancies{timeline: t, byPool: make([][]vacancyTable, len(t.problem.Pools))}
}

// Forget drops all that the vacancies know, after changes that they were not told of.
func (v *Vacancies) Forget() { clear(v.byPool) }

// Update reads the given nodes from the timeline again, from slot from up to slot until.
func (v *Vacancies) Update(nodes []int32, from, until int) {
	t := v.timeline
	for _, node := range nodes {
		steps := t.steps[node]
		for _, table := range v.byPool[t.problem.Nodes[node].Pool] {
			row, bit := v.locate(table, node)
			for i, step := range steps {
				first, end := max(from, int(step.At)), min(until, t.End(steps, i))
				var vacant uint64
				if step.Free >= table.gpus {
					vacant = bit
				}
				for slot := first; slot < end; slot++ {
					row[slot] = row[slot]&^bit | vacant
				}
			}
		}
	}
}

// locate returns the row of a node's group, and the node's bit.
func (v *Vacancies) locate(table vacancyTable, node int32) (row []uint64, bit uint64) {
	p := v.timeline.problem
	inPool := int(node) - p.Pools[p.Nodes[node].Pool].FirstNode
	return table.rows[inPool/groupSize*p.Horizon:][:p.Horizon], 1 << (inPool % groupSize)
}

// table returns the table of a pool for so many GPUs, and first makes it if there is none.
func (v *Vacancies) table(pool, gpus int) vacancyTable {
	for _, table := range v.byPool[pool] {
		if int(table.gpus) == gpus {
			return table
		}
	}
	horizon, at := v.timeline.problem.Horizon, &v.timeline.problem.Pools[pool]
	table := vacancyTable{int32(gpus), make([]uint64, (at.Size+groupSize-1)/groupSize*horizon)}
	// A bit is first set only in the slots in which its node becomes or stops being vacant, and then carried forward.
	for node := at.FirstNode; node < at.FirstNode+at.Size; node++ {
		row, bit := v.locate(table, int32(node))
		vacant := false
		for _, step := range v.timeline.steps[node] {
			if vacant != (step.Free >= table.gpus) {
				vacant = !vacant
				row[step.At] |= bit
			}
		}
	}
	for row := range slices.Chunk(table.rows, horizon) {
		for slot := 1; slot < horizon; slot++ {
			row[slot] ^= row[slot-1]
		}
	}
	v.byPool[pool] = append(v.byPool[pool], table)
	return table
}

// Throughout appends to a list the nodes of a pool that have so many GPUs free from slot from up to slot until, if
// there are at least count such nodes. Otherwise it appends none. retry is the next slot from which a period that
// lasts at least up to slot until could have enough nodes.
func (v *Vacancies) Throughout(to []int32, pool, gpus, count, from, until int) (nodes []int32, retry int) {
	rows, horizon := v.table(pool, gpus).rows, v.timeline.problem.Horizon
	common := v.common[:0]
	for index := range len(rows) / horizon {
		common = append(common, nodeGroup{index, math.MaxUint64})
	}
	v.common = common
	for slot := until - 1; slot >= from; slot-- {
		left, vacant := common[:0], 0
		for _, group := range common {
			group.nodes &= rows[group.index*horizon+slot]
			if group.nodes != 0 {
				left = append(left, group)
				vacant += bits.OnesCount64(group.nodes)
			}
		}
		if vacant < count {
			return to, slot + 1
		}
		common = left
	}
	for _, group := range common {
		first := v.timeline.problem.Pools[pool].FirstNode + group.index*groupSize
		for rest := group.nodes; rest != 0; rest &= rest - 1 {
			to = append(to, int32(first+bits.TrailingZeros64(rest)))
		}
	}
	return to, from + 1
}
