package dense

import (
	"fmt"
	"math"
	"slices"

	"dayahead/model"
)

// This file adds the resources other than GPUs. Most of them never run out before a node's GPUs do. Those are dropped
// here, so that the search pays only for the ones that can bind, that is, run out while the node still has free GPUs.

// Stock is one node's supply of one resource that can bind there.
//
// Whole racks are a stock too, which all nodes of the rack share. An ordinary run takes 1 of it on each of its nodes,
// and a run that wants the rack to itself takes all. So either kind keeps the other out.
type Stock struct {
	// Resource is the resource's name, or RackResource.
	Resource string
	Size     int64
}

// RackResource is the name of a rack's stock. No real resource has an empty name.
const RackResource = ""

// rackStockSize is more than ordinary runs can ever take of a rack's stock.
const rackStockSize = 1 << 40

// Demand is what a run takes of the stocks of one of its nodes. Equal demands share one value, so a pointer to it can
// be a map key. A nil *Demand takes nothing.
type Demand struct {
	WholeRacks bool
	// amounts has the resources that the run needs. There are only a few.
	amounts []amount
}

type amount struct {
	resource string
	// count may be model.AllOfIt.
	count int64
}

// Of returns how much the run takes of a stock.
func (d *Demand) Of(s *Stock) int64 {
	switch {
	case d == nil:
		return 0
	case s.Resource == RackResource && d.WholeRacks:
		return s.Size
	case s.Resource == RackResource:
		return 1
	}
	for _, a := range d.amounts {
		if a.resource != s.Resource {
			continue
		}
		if a.count == model.AllOfIt {
			return s.Size
		}
		return a.count
	}
	return 0
}

// Occupant is a demand that no plan can change, on some nodes from slot From up to slot Until.
type Occupant struct {
	Nodes       []int32
	From, Until int
	Demand      *Demand
}

// demands interns the Demand values, so that equal demands have the same pointer. The key is the demand as text.
type demands map[string]*Demand

func (all demands) of(resources model.Resources, wholeRacks bool) *Demand {
	key := fmt.Sprint(resources, wholeRacks) // A map is printed in the order of its keys.
	if all[key] == nil {
		all[key] = &Demand{WholeRacks: wholeRacks}
		for name, count := range resources {
			all[key].amounts = append(all[key].amounts, amount{name, count})
		}
	}
	return all[key]
}

// addResources adds the stocks that can bind, and the demands on them. The jobs must have their places.
func (p *Problem) addResources() {
	all := demands{}
	p.addOccupants(all)
	p.addRackStocks()
	p.addNodeStocks()
	hasStocks := make([]bool, len(p.Pools))
	for i := range p.Nodes {
		if node := &p.Nodes[i]; len(node.Stocks) > 0 {
			hasStocks[node.Pool] = true
		}
	}
	for j := range p.Jobs {
		job, original := &p.Jobs[j], &p.Snapshot.Jobs[j]
		for i := range job.Places {
			if place := &job.Places[i]; hasStocks[place.Pool] {
				place.Demand = all.of(original.Needs, p.wantsWholeRacks(j, place.Pool))
			}
		}
		if run := job.Running; run != nil && hasStocks[run.Pool] {
			for _, name := range original.Running.Nodes {
				run.Demands = append(run.Demands, all.of(original.HeldOn(name), p.wantsWholeRacks(j, run.Pool)))
			}
		}
	}
}

func (p *Problem) wantsWholeRacks(j, pool int) bool {
	return p.Snapshot.Jobs[j].RackRules[p.Pools[pool].Name].WholeRacks
}

func (p *Problem) addOccupants(all demands) {
	for _, from := range p.Snapshot.Occupants {
		o := Occupant{Demand: all.of(from.Resources, from.WholeRacks)}
		o.From, o.Until = p.slotsBetween(from.From, from.Until)
		for _, name := range from.Nodes {
			o.Nodes = append(o.Nodes, int32(p.NodeIndex[name]))
		}
		p.Occupants = append(p.Occupants, o)
	}
}

// addRackStocks gives a stock to each rack of the pools in which somebody wants whole racks.
func (p *Problem) addRackStocks() {
	for j := range p.Jobs {
		for pool, rule := range p.Snapshot.Jobs[j].RackRules {
			if rule.WholeRacks {
				p.Pools[p.PoolIndex[pool]].HasWholeRacks = true
			}
		}
	}
	for _, o := range p.Occupants {
		if o.Demand.WholeRacks {
			for _, node := range o.Nodes {
				p.Pools[p.Nodes[node].Pool].HasWholeRacks = true
			}
		}
	}
	for _, rack := range p.Racks {
		if p.Pools[rack.Pool].HasWholeRacks {
			p.addStock(Stock{RackResource, rackStockSize}, rack.First, rack.End)
		}
	}
}

// addStock adds a stock that the nodes from first up to end share.
func (p *Problem) addStock(s Stock, first, end int) {
	for node := first; node < end; node++ {
		p.Nodes[node].Stocks = append(p.Nodes[node].Stocks, len(p.Stocks))
	}
	p.Stocks = append(p.Stocks, s)
}

// addNodeStocks gives a node a stock of each resource that may run out there while GPUs are still free. That cannot
// happen if no run takes a larger part of the resource than of the GPUs, and no occupant takes any. So a node of 8 GPUs and
// 64 CPUs gets a stock of CPUs only if some run takes more than 8 CPUs per GPU, or an occupant takes CPUs.
// A resource that no new run in the pool needs gets no stock.
func (p *Problem) addNodeStocks() {
	// inPool covers the new runs that could start in each pool, and onNode the present runs and the occupants of each node.
	inPool := make([]mostPerGPU, len(p.Pools))
	onNode := make([]mostPerGPU, len(p.Nodes))
	for j := range p.Jobs {
		job, original := &p.Jobs[j], &p.Snapshot.Jobs[j]
		for _, place := range job.Places {
			inPool[place.Pool].include(original.Needs, place.GPUsPerNode, p.Pools[place.Pool].GPUsPerNode)
		}
		if run := job.Running; run != nil {
			for i, node := range run.Nodes {
				onNode[node].include(original.HeldOn(original.Running.Nodes[i]), run.GPUsPerNode, p.Pools[run.Pool].GPUsPerNode)
			}
		}
	}
	for i, o := range p.Occupants {
		for _, node := range o.Nodes {
			onNode[node].include(p.Snapshot.Occupants[i].Resources, 0, p.Pools[p.Nodes[node].Pool].GPUsPerNode)
		}
	}
	for i := range p.Nodes {
		node := &p.Nodes[i]
		pool := &p.Pools[node.Pool]
		sizes := pool.ResourcesOf(node.Name)
		var binding []string
		for name, needed := range inPool[node.Pool] {
			size, counted := sizes[name]
			if counted && max(needed, onNode[i][name]) > size/int64(pool.GPUsPerNode) {
				binding = append(binding, name)
			}
		}
		slices.Sort(binding)
		for _, name := range binding {
			p.addStock(Stock{name, sizes[name]}, i, i+1)
		}
	}
}

// mostPerGPU is, for each resource that some run needs, the most that any of them takes for each of its GPUs.
type mostPerGPU map[string]int64

// include raises the maxima to cover a run that takes the given resources and gpus, on a node that has nodeGPUs in all.
// gpus is 0 for an occupant. An amount that has no bound per GPU is recorded as math.MaxInt64, and so always binds.
func (most *mostPerGPU) include(resources model.Resources, gpus, nodeGPUs int) {
	for name, count := range resources {
		var perGPU int64
		switch {
		case count == 0:
			continue
		case count == model.AllOfIt && gpus >= nodeGPUs: // perGPU stays 0: the run has all GPUs, so it crowds out no other run.
		case count == model.AllOfIt || gpus == 0:
			perGPU = math.MaxInt64
		default:
			perGPU = (count + int64(gpus) - 1) / int64(gpus)
		}
		if *most == nil {
			*most = mostPerGPU{}
		}
		(*most)[name] = max((*most)[name], perGPU)
	}
}
