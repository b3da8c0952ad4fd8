package greedy

import "dayahead/adapters/sim"

// hurry pauses other jobs for one that has no deadline to meet, if its wait costs clearly more than theirs.
// It calls first before it looks for room.
func (g *Dispatcher) hurry(j *job, first func()) bool {
	stopped := g.now + max(1, seconds(g.policy.Pause.Checkpoint))
	if K("first", 1) > 0 {
		first()
	}
	otherwise := g.now + int64(g.policy.Horizon.Hours()*hour) + j.length(j.own[0])
	if slot, ok := g.cheapest(j, j.own, sim.Never); ok {
		otherwise = min(otherwise, slot.End)
	}
	for _, p := range j.own {
		if g.desk.CopyCost(j.Ticket, p) < K("pre", 0.5)*j.worth {
			g.desk.Copy(j.Ticket, p)
		}
	}
	var best room
	most := 0.0
	for _, p := range j.own {
		ready, _ := g.desk.Ready(j.Ticket, p)
		r := room{pool: p, start: max(ready, stopped)}
		gain := j.worth*float64(otherwise-r.start-j.length(p))/hour - g.desk.CopyCost(j.Ticket, p)
		if gain > most && g.chooseVictims(j, &r) && gain-K("clear", 1.5)*r.cost > most {
			best, most = r, gain-K("clear", 1.5)*r.cost
		}
	}
	if best.pool == nil {
		return false
	}
	if g.desk.Copy(j.Ticket, best.pool); best.start > stopped {
		return false
	}
	for _, v := range best.victims {
		g.desk.Pause(v.Ticket)
	}
	j.roomAt, j.roomIn, g.owedUntil = stopped, best.pool, stopped
	g.takeRoom(j)
	return true
}

// takeRoom gives a job the GPUs that were cleared for it.
func (g *Dispatcher) takeRoom(j *job) {
	ready, _ := g.desk.Ready(j.Ticket, j.roomIn)
	if slot, ok := g.desk.Earliest(j.Ticket, j.roomIn, ready, sim.Never, j.length(j.roomIn)); ok {
		g.take(j, slot)
	}
}

func (g *Dispatcher) crowds(j *job) bool {
	if K("head", 8) == 0 || g.now > g.tightAt+int64(K("memory", 1)*hour) {
		return false
	}
	free := 0
	for _, p := range j.own {
		for _, n := range p.Nodes {
			free += n.Free
		}
	}
	return free-j.GPUs() < int(K("head", 8))
}
