package model

import "github.com/bits-and-blooms/bitset"

// vacancies has, by slot, the nodes of one pool that have some number of GPUs free. A bit stands for the node with
// that index in the pool's nodes. They let the check of tiers skip the nodes and the times that are full, which on a
// busy cluster are nearly all.
type vacancies []*bitset.BitSet

// tierLoad is a load with its vacancies.
type tierLoad struct {
	load
	// vacancies are by pool and by the number of free GPUs. They are made when first asked for.
	vacancies map[*indexedPool]map[int]vacancies
}

// vacanciesOf returns when the nodes of a pool have at least so many GPUs free.
func (l tierLoad) vacanciesOf(pool *indexedPool, gpus int) vacancies {
	if known, ok := l.vacancies[pool][gpus]; ok {
		return known
	}
	vacant := make(vacancies, l.horizon)
	for slot := range vacant {
		vacant[slot] = bitset.New(uint(len(pool.nodes)))
	}
	for i := range pool.nodes {
		for slot, used := range l.usedOn(pool.nodes[i].name) {
			if int(used)+gpus <= pool.GPUsPerNode {
				vacant[slot].Set(uint(i))
			}
		}
	}
	if l.vacancies[pool] == nil {
		l.vacancies[pool] = map[int]vacancies{}
	}
	l.vacancies[pool][gpus] = vacant
	return vacant
}

// updateVacancies drops the vacancies that a new run has filled. The run must be in the load.
func (l tierLoad) updateVacancies(c choice) {
	if c.start == none {
		return
	}
	end := min(l.runEnd(c), l.horizon)
	for _, name := range c.nodes {
		row, index := l.usedOn(name), uint(l.nodes[name].index)
		for gpus, vacant := range l.vacancies[c.pool] {
			for slot := c.start; slot < end; slot++ {
				if int(row[slot])+gpus > c.pool.GPUsPerNode {
					vacant[slot].Clear(index)
				}
			}
		}
	}
}

// throughout sets nodes to those that are vacant from slot from up to slot until, and returns none if they are at least
// so many. Otherwise it returns the last slot from which on too few are vacant.
func (v vacancies) throughout(from, until, least int, nodes *bitset.BitSet) int {
	v[until-1].Copy(nodes)
	for slot := until - 1; slot >= from; slot-- {
		nodes.InPlaceIntersection(v[slot])
		if int(nodes.Count()) < least {
			return slot
		}
	}
	return none
}
