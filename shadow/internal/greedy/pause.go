package greedy

import (
	"cmp"
	"math"
	"slices"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// displacement weighs the risk to a paused job's deadline. On a full cluster it waits not only for
// the job that it made room for, but for all urgent ones that come after.
const displacement = 100

// room is a way to start a job in a pool by pausing others.
type room struct {
	pool    *sim.Pool
	start   int64
	victims []*job
	cost    float64
}

// clearing is what it takes to fit a job on one node.
type clearing struct {
	rack    int
	victims []*job
	// cost shares that of a gang among the nodes that it frees for the job.
	cost float64
}

// findRoom returns the cheapest pauses that start a job safely, or else those that end it first.
func (g *Dispatcher) findRoom(j *job, otherwise int64) (best room, found bool) {
	lateBy := func(r room) int64 { return max(0, r.start-j.lastStart(r.pool)) }
	for _, p := range j.own {
		ready, _ := g.desk.Ready(j.Ticket, p)
		r := room{pool: p, start: max(ready, g.now+max(1, seconds(g.policy.Pause.Checkpoint)))}
		if !j.helps(p, r.start, otherwise) || found && lateBy(r) > lateBy(best) || !g.chooseVictims(j, &r) {
			continue
		}
		r.cost += g.desk.CopyCost(j.Ticket, p)
		if r.cost < j.class.Late+j.class.LatePerHour && (!found || lateBy(r) < lateBy(best) || r.cost < best.cost) {
			best, found = r, true
		}
	}
	return best, found
}

// makeRoom pauses the victims, unless that can wait or the job's data is still far off.
func (g *Dispatcher) makeRoom(j *job, r room) bool {
	if r.start+pauseNotice < j.lastStart(r.pool) {
		return false
	}
	g.desk.Copy(j.Ticket, r.pool)
	if stopped := g.now + max(1, seconds(g.policy.Pause.Checkpoint)); r.start > stopped {
		g.wake(g.now + r.start - stopped)
		return false
	}
	for _, v := range r.victims {
		g.desk.Pause(v.Ticket)
	}
	j.roomAt, j.roomIn = r.start, r.pool
	return true
}

func (g *Dispatcher) chooseVictims(j *job, r *room) bool {
	var options []clearing
	for _, n := range r.pool.Nodes {
		if c, ok := g.clear(j, n, r); ok {
			options = append(options, c)
		}
	}
	slices.SortStableFunc(options, func(a, b clearing) int { return cmp.Compare(a.cost, b.cost) })
	r.cost = math.Inf(1)
	for _, racks := range rackChoices(j, options, len(r.pool.Racks)) {
		var victims []*job
		nodes, cost := 0, 0.0
		for _, c := range options {
			if nodes == j.Nodes || racks != nil && !slices.Contains(racks, c.rack) {
				continue
			}
			nodes++
			for _, v := range c.victims {
				if !slices.Contains(victims, v) {
					victims, cost = append(victims, v), cost+g.pauseCost(v, j, r)
				}
			}
		}
		if nodes == j.Nodes && len(victims) > 0 && cost < r.cost {
			r.victims, r.cost = victims, cost
		}
	}
	return r.victims != nil
}

// rackChoices returns the sets of racks to try for a job. A nil set is all racks.
func rackChoices(j *job, options []clearing, racks int) [][]int {
	if j.MaxRacks == 0 || j.MaxRacks >= racks || j.Nodes == 1 {
		return [][]int{nil}
	}
	counts, roomiest := make([]int, racks), make([]int, racks)
	for _, c := range options {
		counts[c.rack]++
	}
	for r := range roomiest {
		roomiest[r] = r
	}
	slices.SortStableFunc(roomiest, func(a, b int) int { return counts[b] - counts[a] })
	var choices [][]int
	for first := range racks - j.MaxRacks + 1 {
		choices = append(choices, roomiest[first:first+j.MaxRacks])
	}
	return choices
}

// clear pauses on paper the cheapest jobs of a node, until the given one fits.
func (g *Dispatcher) clear(j *job, n *sim.Node, r *room) (clearing, bool) {
	free, open := g.desk.Room(j.Ticket, n, r.start)
	c := clearing{rack: n.Rack}
	for open && free < j.GPUsPerNode {
		var next *job
		var least, share float64
		for _, t := range n.Holders {
			if t.Phase != model.PhaseRunning || !t.Checkpoint || g.desk.Expected(t) <= r.start+buffer {
				continue
			}
			if slices.ContainsFunc(c.victims, func(v *job) bool { return v.Ticket == t }) {
				continue
			}
			v := g.jobs[t]
			if !v.yields(j) {
				continue
			}
			cost := g.pauseCost(v, j, r) / float64(min(v.Nodes, j.Nodes))
			if perGPU := cost / float64(min(v.GPUsPerNode, j.GPUsPerNode-free)); next == nil || perGPU < least {
				next, least, share = v, perGPU, cost
			}
		}
		if next == nil {
			return c, false
		}
		c.victims, c.cost, free = append(c.victims, next), c.cost+share, free+next.GPUsPerNode
	}
	return c, open
}

// pauseCost prices a victim's pause, the GPU time that it wastes, its delay and the risk to its deadline.
func (g *Dispatcher) pauseCost(v, j *job, r *room) float64 {
	pause := g.policy.Pause
	wasted, length := seconds(pause.Checkpoint+pause.Restart), j.length(r.pool)
	cost := pause.Cost + float64(v.GPUs())*(pause.CostPerGPU+(v.class.Value*r.pool.Speed*float64(wasted)+v.class.Waiting*float64(length))/hour)
	if end := g.desk.Expected(v.Ticket); v.Deadline > g.now && end+wasted+length > v.Deadline {
		// The more of its remaining time the pause takes, the likelier it is to be late.
		cost += displacement * v.class.Late * min(1, float64(wasted+length)/float64(v.Deadline-g.now))
	}
	return cost
}

// yields reports whether a running job is less urgent than a waiting one.
func (j *job) yields(to *job) bool {
	if j.Deadline == sim.Never && to.Deadline == sim.Never {
		return lesser*j.worth < to.worth
	}
	return j.Deadline > to.Deadline
}
