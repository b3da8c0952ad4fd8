package placement

import "slices"

// FitByPreempting is like FitNow, but counts as free what the jobs hold that the gang may preempt. It prefers the nodes
// on which the fewest GPUs must be taken from such jobs. [Timeline.MakeRoom] then picks the victims.
func (tl *Timeline) FitByPreempting(g *Gang, p *Pool, length int64) []*Node {
	gpus := g.In(p).GPUsPerNode
	if g.Preempts == 0 || p.preemptibleGPUs == 0 || p.preemptibleGPUs+p.Free() < g.Nodes*gpus {
		return nil
	}
	return tl.search(g, p, length, g.Preempts, func() {
		tl.Effort += len(p.Nodes)
		for _, n := range p.Nodes {
			free, used := n.free, n.used
			for i := range n.holds {
				if h := &n.holds[i]; h.gang.PreemptibleAs&g.Preempts != 0 {
					free += h.gpus
					used = used.plus(h.resources, -1)
				}
			}
			// The steps have a preemptible job's GPUs as free from the next second on.
			if free >= gpus && n.lacks(g.Needs, used) < 0 && tl.firstStart(n, g, tl.now+1, length) == tl.now+1 {
				tl.candidates = append(tl.candidates, candidate{n, max(0, gpus-n.free)})
			}
		}
	})
}

// MakeRoom calls preempt for jobs on the nodes that FitByPreempting has returned, until the gang fits on each. preempt
// must release its victim. The jobs that come first by order are preempted first.
func (tl *Timeline) MakeRoom(g *Gang, nodes []*Node, order func(a, b *Gang) int, preempt func(victim *Gang)) {
	for _, n := range nodes {
		var victims []*Gang
		for _, h := range n.holds {
			if h.gang.PreemptibleAs&g.Preempts != 0 {
				victims = append(victims, h.gang)
			}
		}
		slices.SortFunc(victims, order)
		for i := 0; !g.HasRoomOn(n); i++ {
			preempt(victims[i])
		}
	}
}
