package teams

import (
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/fleet"
)

// sampleGPUs counts the site's own GPUs by what they are doing at the time of the read. On a node that is wholly blocked, as
// for maintenance, only the GPUs that jobs still hold count as up.
func sampleGPUs(f *fleet.Fleet) (s budget.Sample) {
	for _, c := range f.Clusters {
		uses := nodeUses(c, f.Now)
		for _, p := range c.Pools {
			if p.Cloud {
				continue
			}
			for _, name := range p.Nodes() {
				localName := name[len(c.Prefix):]
				uses[localName].addTo(&s, p.GPUsPerNode)
			}
		}
	}
	return s
}

// nodeUse is what a node is doing now.
type nodeUse struct {
	// held is the number of GPUs that jobs hold.
	held int
	// blocked says that a block covers the whole node.
	blocked bool
	// reserved says that Dayahead has reserved the node for a waiting job, and headroom that it keeps the node for short jobs.
	reserved, headroom bool
}

// nodeUses returns the use of each node that is not simply free, by the cluster's own name for the node.
func nodeUses(c *fleet.Cluster, now time.Time) map[string]nodeUse {
	uses := map[string]nodeUse{}
	mark := func(nodes []string, change func(*nodeUse)) {
		for _, node := range nodes {
			use := uses[node]
			change(&use)
			uses[node] = use
		}
	}
	for _, b := range c.Blocks {
		// A block of 0 GPUs takes its nodes whole, and one without an Until has no known end.
		if b.GPUs == 0 && !b.From.After(now) && (b.Until.IsZero() || b.Until.After(now)) {
			mark(b.Nodes, func(u *nodeUse) { u.blocked = true })
		}
	}
	if c.Headroom != nil {
		mark(c.Headroom.Nodes, func(u *nodeUse) { u.headroom = true })
	}
	for i := range c.Jobs {
		switch o := &c.Jobs[i]; {
		case o.Phase == model.PhaseRunning || o.Phase == model.PhaseStopping:
			for _, h := range o.Holds {
				mark([]string{h.Node}, func(u *nodeUse) { u.held += h.GPUs })
			}
		case o.Phase == model.PhaseWaiting && o.Steering.Reservation != nil:
			mark(o.Steering.Reservation.Nodes, func(u *nodeUse) { u.reserved = true })
		}
	}
	return uses
}

// addTo adds the GPUs of one node to a sample. size is the number of GPUs on the node.
func (u nodeUse) addTo(s *budget.Sample, size int) {
	held := float64(u.held)
	free := float64(max(0, size-u.held))
	if u.blocked {
		free = 0
	}
	s.Up = s.Up + held + free
	s.Held += held
	if held > 0 {
		s.Fragmented += free // These are free on a partly used node.
	}
	if u.reserved {
		s.Reserved += free
	} else if u.headroom {
		s.Headroom += free
	}
}
