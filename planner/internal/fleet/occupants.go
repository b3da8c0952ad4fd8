package fleet

import (
	"fmt"
	"time"

	"dayahead/model"
)

// Occupants collects what is taken of the nodes' resources outside the plan, in a form that is valid in a snapshot.
type Occupants struct {
	fleet *Fleet
	list  []model.Occupant
	// index has, for each key, the position in list of the latest occupant with that key. Further nodes are added to that one.
	index map[occupantKey]int
	// has marks the nodes of each occupant in list.
	has map[occupiedNode]bool
}

// occupiedNode is one node of the occupant at a position in Occupants.list.
type occupiedNode struct {
	occupant int
	node     string
}

// occupantKey is all of an occupant but its nodes, with the resources as text.
type occupantKey struct {
	from, until       int64
	resources, reason string
	wholeRacks        bool
}

// ObservedOccupants returns a collection that starts out with the occupants that the clusters reported.
func (f *Fleet) ObservedOccupants() *Occupants {
	all := &Occupants{fleet: f, index: map[occupantKey]int{}, has: map[occupiedNode]bool{}}
	for _, c := range f.Clusters {
		for _, o := range c.Occupants {
			o.Nodes = c.Names(o.Nodes)
			all.Add(o)
		}
	}
	return all
}

// Add adds an occupant, whose nodes have the snapshot's names. It drops nodes that the fleet does not have, resources
// that a node does not count, and an occupant whose time is over.
func (all *Occupants) Add(o model.Occupant) {
	from, until, current := all.fleet.validPeriod(o.From, o.Until)
	if !current {
		return
	}
	for _, node := range o.Nodes {
		if pool := all.fleet.PoolOf[node]; pool != nil {
			all.addOn(node, o, from, until, counted(o.Resources, pool.ResourcesOf(node)))
		}
	}
}

// addOn records that o takes the resources taken of one node. Occupants that differ only in their nodes share an entry of the
// list, which keeps the snapshot small. Two equal occupants of the same node get an entry each, since their amounts add up.
func (all *Occupants) addOn(node string, o model.Occupant, from, until time.Time, taken model.Resources) {
	key := occupantKey{from.Unix(), until.Unix(), fmt.Sprint(taken), o.Reason, o.WholeRacks}
	i, known := all.index[key]
	if !known || all.has[occupiedNode{i, node}] {
		i = len(all.list)
		all.index[key] = i
		all.list = append(all.list, model.Occupant{From: from, Until: until, Resources: taken, WholeRacks: o.WholeRacks, Reason: o.Reason})
	}
	all.has[occupiedNode{i, node}] = true
	all.list[i].Nodes = append(all.list[i].Nodes, node)
}

// List returns the occupants for the snapshot.
func (all *Occupants) List() []model.Occupant { return all.list }

// counted returns the part of taken that a node with the given sizes counts, with no amount beyond its size.
func counted(taken, sizes model.Resources) model.Resources {
	var part model.Resources
	for name, size := range sizes {
		if amount := min(taken.Of(name, size), size); amount > 0 {
			if part == nil {
				part = model.Resources{}
			}
			part[name] = amount
		}
	}
	return part
}
