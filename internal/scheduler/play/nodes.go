package play

import (
	"cmp"
	"slices"
	"time"

	"dayahead/internal/scheduler/placement"
	"dayahead/model"
)

// machines is one play's own copy of the cluster's pools and nodes.
type machines struct {
	*Cluster
	livePools []*placement.Pool
	liveNodes []placement.Node
	// causes describes the spans for which nodes are shut, by their Cause. downCauses does so for nodes that are down.
	causes     []string
	downCauses map[int]string
}

func newMachines(c *Cluster) machines {
	m := machines{Cluster: c, liveNodes: make([]placement.Node, len(c.nodes)), downCauses: map[int]string{}}
	for i, p := range c.pools {
		var bootTime int64
		if p.Rent != nil {
			bootTime = seconds(time.Duration(p.Rent.LeadTime))
		}
		m.livePools = append(m.livePools, placement.NewPool(i, p.GPUsPerNode, bootTime))
	}
	for i, n := range c.nodes {
		m.liveNodes[i] = placement.Node{Index: i, Rack: n.rack, Size: c.pools[n.pool].GPUsPerNode, Resources: n.resources}
		m.livePools[n.pool].Add(&m.liveNodes[i])
	}
	return m
}

// nodesNamed returns those of the named nodes that the cluster has.
func (m *machines) nodesNamed(names []string) []*placement.Node {
	var nodes []*placement.Node
	for _, name := range names {
		if i, known := m.nodeIndex[name]; known {
			nodes = append(nodes, &m.liveNodes[i])
		}
	}
	return nodes
}

// span returns the time for which nodes are shut. A zero from means already, and a zero until no known end.
func (m *machines) span(from, until time.Time, cause string) placement.Span {
	m.causes = append(m.causes, cause)
	return placement.Span{From: unix(from, m.now), Until: unix(until, Never), Cause: len(m.causes) - 1}
}

// closeBlocked shuts the nodes that the state's blocks take whole, and has wake called when each block ends.
func (m *machines) closeBlocked(wake func(at int64)) {
	byStart := func(a, b model.Block) int { return a.From.Compare(b.From) }
	for _, b := range slices.SortedStableFunc(slices.Values(m.state.Blocks), byStart) {
		span := m.span(b.From, b.Until, cmp.Or(b.Reason, "no reason is given"))
		if b.GPUs > 0 || span.Until <= m.now {
			continue
		}
		wake(span.Until)
		for _, n := range m.nodesNamed(b.Nodes) {
			if span.From <= m.now && span.Until == Never {
				n.SetDown(true)
				m.downCauses[n.Index] = m.causes[span.Cause]
			} else {
				n.Close(span)
			}
		}
	}
}

// holdBlocked takes the GPUs and other resources that are in use now, but by no listed job. endAt is to release each
// holder at its time.
func (m *machines) holdBlocked(endAt func(at int64, holder *placement.Gang)) {
	hold := func(names []string, from, until time.Time, gpus int, resources placement.Resources) {
		holder := &placement.Gang{ExpectedEnd: unix(until, Never)}
		if unix(from, m.now) > m.now || holder.ExpectedEnd <= m.now {
			return
		}
		for _, n := range m.nodesNamed(names) {
			n.Hold(holder, gpus, resources)
		}
		endAt(holder.ExpectedEnd, holder)
	}
	for _, b := range m.state.Blocks {
		if b.GPUs > 0 {
			hold(b.Nodes, b.From, b.Until, b.GPUs, placement.Resources{})
		}
	}
	for _, o := range m.state.Occupants {
		hold(o.Nodes, o.From, o.Until, 0, resourcesOf(o.Resources))
	}
}

// reserve puts one of Dayahead's reservations in force. It returns nil if there is none, or it is over.
func (m *machines) reserve(r *model.Reservation, cause string) *placement.Reservation {
	if r == nil || r.Until.Unix() <= m.now {
		return nil
	}
	reservation := &placement.Reservation{Span: m.span(r.From, r.Until, cause), Nodes: m.nodesNamed(r.Nodes), Overlap: r.Overlap}
	if len(reservation.Nodes) == 0 {
		return nil
	}
	reservation.Begin()
	return reservation
}
