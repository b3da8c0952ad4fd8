package placement

import (
	"cmp"
	"slices"
)

// Survey is what a pool's nodes offer one gang now. It tells why the gang does not fit.
type Survey struct {
	// Nodes counts the nodes that the gang may use, and GPUs their GPUs.
	Nodes, GPUs int
	// Shut lists those of them that take no job now: they are down, closed or reserved for others.
	Shut []*Node
	// FreeGPUs counts the free GPUs of the other nodes, and WithGPUs the nodes that have enough of them for the gang.
	FreeGPUs, WithGPUs int
	// WithRoom counts the nodes that also have the gang's other resources free. Lacking is the index of a resource
	// that one of the others lacks.
	WithRoom, Lacking int
	// FitsNow says that the nodes with room can hold the gang within its racks. Next is then what stands in its way
	// later: a closure, a reservation, or a booking, whose Cause is Booking. Next.From is Never if nothing does.
	FitsNow bool
	Next    Span
}

// Booking is the Cause of a span that stands for the bookings of a round.
const Booking = -1

// Survey looks at the nodes of a pool for a gang.
func (tl *Timeline) Survey(g *Gang, p *Pool) Survey {
	var s Survey
	var obstacles []Span
	byRack := make([]int, p.racks)
	for _, n := range p.Nodes {
		if !g.MayUse(n) {
			continue
		}
		s.Nodes++
		s.GPUs += n.Size
		next := n.NextShut(g, tl.now)
		if n.down || next.From <= tl.now {
			s.Shut = append(s.Shut, n)
			continue
		}
		s.FreeGPUs += n.free
		if n.free < g.In(p).GPUsPerNode {
			continue
		}
		s.WithGPUs++
		if lacking := n.lacks(g.Needs, n.used); lacking >= 0 {
			s.Lacking = lacking
			continue
		}
		s.WithRoom++
		byRack[n.Rack]++
		if booked := tl.nextBooking(n, g); booked < next.From {
			next = Span{From: booked, Cause: Booking}
		}
		obstacles = append(obstacles, next)
	}
	s.FitsNow = racksHold(byRack, g.Nodes, g.In(p).MaxRacks)
	if s.FitsNow {
		// The gang would take the nodes that stay free longest, and must end before the first obstacle on those.
		slices.SortStableFunc(obstacles, func(a, b Span) int { return cmp.Compare(b.From, a.From) })
		s.Next = obstacles[g.Nodes-1]
	}
	return s
}

// NextShut returns the first closure, or reservation for others, that is not over by now. Its From is Never if there
// is none.
func (n *Node) NextShut(g *Gang, now int64) Span {
	next := Span{From: Never}
	for _, s := range n.closures.spans {
		if s.Until > now && s.From < next.From {
			next = s
		}
	}
	for _, r := range n.reservationsAgainst(g) {
		if r != g.Reservation && r.Until > now && r.From < next.From {
			next = r.Span
		}
	}
	return next
}

// nextBooking returns when bookings first leave the node too few GPUs for a gang, or Never.
func (tl *Timeline) nextBooking(n *Node, g *Gang) int64 {
	for _, s := range tl.stepsOf(n) {
		if s.free < g.In(n.Pool).GPUsPerNode {
			return s.at
		}
	}
	return Never
}
