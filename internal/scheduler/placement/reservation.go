package placement

import "slices"

// Span is the time from one second until another, which it does not include. Cause is for the caller, to tell what
// the span stands for.
type Span struct {
	From, Until int64
	Cause       int
}

// Reservation keeps nodes for one job, or for none, as Slurm's does with the flags FLEX and IGNORE_JOBS. Another job
// starts there only if its time limit ends before the reservation begins.
type Reservation struct {
	Span
	Nodes []*Node
	// Overlap lets the reservation's job start on its nodes although its limit reaches other reservations of them.
	Overlap bool
}

// Begin puts the reservation in force.
func (r *Reservation) Begin() {
	for _, n := range r.Nodes {
		n.reservations = append(n.reservations, r)
	}
}

// End takes the reservation off its nodes.
func (r *Reservation) End() {
	for _, n := range r.Nodes {
		n.reservations = slices.DeleteFunc(n.reservations, func(other *Reservation) bool { return other == r })
	}
}

// closures are the times for which a node is closed to all jobs, as for maintenance.
type closures struct {
	// spans are in order. The last of them ends at end, and no two in a row are more than longestGap apart.
	spans           []Span
	longestGap, end int64
}

// Close keeps all jobs off the node for a span. Calls must come in the order of the spans' beginnings.
func (n *Node) Close(s Span) {
	c := &n.closures
	if len(c.spans) > 0 {
		c.longestGap = max(c.longestGap, s.From-c.end)
	}
	c.end = max(c.end, s.Until)
	c.spans = append(c.spans, s)
}

// ForgetClosuresBefore drops the closures that are over. That only saves time.
func (n *Node) ForgetClosuresBefore(now int64) {
	c := &n.closures
	for len(c.spans) > 0 && c.spans[0].Until <= now {
		c.spans = c.spans[1:]
	}
}

// Closures returns the spans for which the node is closed, in order.
func (n *Node) Closures() []Span { return n.closures.spans }

// Reservations returns the reservations that are in force on the node.
func (n *Node) Reservations() []*Reservation { return n.reservations }

// IsOpen reports whether a job that starts on the node at a time would reach, within its time limit, neither a closure
// nor another job's reservation.
func (n *Node) IsOpen(g *Gang, at int64) bool { return n.nextOpening(g, at) == at }

// nextOpening returns start if the node is open to the job then. Otherwise it returns a later start, which the caller
// must check again.
func (n *Node) nextOpening(g *Gang, start int64) int64 {
	length := g.Limit + n.Pool.BootTime
	for _, s := range n.closures.spans {
		if s.From >= start+length {
			break
		}
		// A job that is longer than every gap between two closures must wait for the last.
		if length > n.closures.longestGap {
			start = max(start, n.closures.end)
			break
		}
		start = max(start, s.Until)
	}
	for _, r := range n.reservationsAgainst(g) {
		if r != g.Reservation && r.From < start+length {
			start = max(start, r.Until)
		}
	}
	return start
}

// reservationsAgainst returns the node's reservations, or none if the job's own has this node and may overlap them.
func (n *Node) reservationsAgainst(g *Gang) []*Reservation {
	if g.Reservation != nil && g.Reservation.Overlap && n.reservedFor(g) {
		return nil
	}
	return n.reservations
}

// reservedFor reports whether the node is part of a job's own reservation.
func (n *Node) reservedFor(g *Gang) bool {
	return g.Reservation != nil && slices.Contains(n.reservations, g.Reservation)
}
