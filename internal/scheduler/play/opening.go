package play

import (
	"dayahead/internal/scheduler/placement"
	"dayahead/model"
)

// openings finds out when a cluster's blocks, such as maintenance, first leave a job room. Other jobs play no part.
type openings struct {
	now int64
	// empty is the cluster with its blocks, but without jobs.
	empty    machines
	timeline placement.Timeline
	known    map[openingKey]int64
}

type openingKey struct {
	place *place
	limit int64
}

func newOpenings(c *Cluster) *openings {
	o := &openings{now: c.now, empty: newMachines(c), known: map[openingKey]int64{}}
	o.empty.closeBlocked(func(int64) {})
	o.timeline.NewRound(c.now)
	return o
}

// Opening returns when the blocks first leave a job room, or Never.
func (c *Cluster) Opening(job *model.Observed) int64 {
	return newOpenings(c).of(job, c.placeOf(job, nil))
}

// of returns the opening for a job in its place.
func (o *openings) of(job *model.Observed, where *place) int64 {
	key := openingKey{where, limitOf(job)}
	if first, isKnown := o.known[key]; isKnown {
		return first
	}
	gang := placement.Gang{Nodes: job.Nodes, Shape: placement.Shape{GPUsPerNode: job.GPUsPerNode}, Allowed: where.allowed, Limit: key.limit}
	first := int64(Never)
	for _, pool := range where.pools {
		if slot, found := o.timeline.Earliest(&gang, o.empty.livePools[pool], o.now, first, key.limit); found {
			first = slot.Start
		}
	}
	o.known[key] = first
	return first
}
