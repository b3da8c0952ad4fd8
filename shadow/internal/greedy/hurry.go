package greedy

import "dayahead/adapters/sim"

const (
	// clearly is how many times their cost the pauses for a job without a deadline must gain.
	clearly = 1.5
	// lesser is how many times more an hour must be worth to such a job than to one that it pauses.
	lesser = 2
	// A waiting job's data goes to every site where the copy costs less than prefetchHours of its wait.
	prefetchHours = 0.5
)

// hurry pauses other jobs for one that has no deadline to meet, if its wait costs clearly more than theirs.
// It calls first before it looks for room.
func (g *Dispatcher) hurry(j *job, first func()) bool {
	stopped := g.now + max(1, seconds(g.policy.Pause.Checkpoint))
	first()
	otherwise := g.now + int64(g.policy.Horizon.Hours()*hour) + j.length(j.own[0])
	if slot, ok := g.cheapest(j, j.own, sim.Never); ok {
		otherwise = min(otherwise, slot.End)
	}
	for _, p := range j.own {
		if g.desk.CopyCost(j.Ticket, p) < prefetchHours*j.worth {
			g.desk.Copy(j.Ticket, p)
		}
	}
	var best room
	most := 0.0
	for _, p := range j.own {
		ready, _ := g.desk.Ready(j.Ticket, p)
		r := room{pool: p, start: max(ready, stopped)}
		gain := j.worth*float64(otherwise-r.start-j.length(p))/hour - g.desk.CopyCost(j.Ticket, p)
		if gain > most && g.chooseVictims(j, &r) && gain-clearly*r.cost > most {
			best, most = r, gain-clearly*r.cost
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
