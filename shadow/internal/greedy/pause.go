package greedy

import (
	"cmp"
	"math"
	"slices"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// pauseOption is a way to start a job in a pool by pausing the victims. start is in seconds of simulated time, and cost
// is in money.
type pauseOption struct {
	pool    *sim.Pool
	start   int64
	victims []*job
	cost    float64
}

// nodeOption names the jobs to pause on one node, so that a waiting job fits there.
type nodeOption struct {
	rack    int
	victims []*job
	// cost is that of the pauses. A victim on several nodes has its cost divided among those that the waiting job can use.
	cost float64
}

// findPauses returns the cheapest pauses that give a job a safe start, which is one that meets its deadline with the
// safety margins. Failing that, it returns those that miss the safe start by the least. They must cost less than being
// an hour late. endOtherwise is when the job would end without pauses.
func (g *Dispatcher) findPauses(j *job, endOtherwise int64) (best pauseOption, found bool) {
	lateBy := func(option pauseOption) int64 { return max(0, option.start-j.lastSafeStart(option.pool)) }
	for _, p := range j.ownPools {
		ready, _ := g.desk.Ready(j.Ticket, p)
		option := pauseOption{pool: p, start: max(ready, g.now+max(1, seconds(g.policy.Pause.Checkpoint)))}
		if !j.helps(p, option.start, endOtherwise) || found && lateBy(option) > lateBy(best) || !g.chooseVictims(j, &option) {
			continue
		}
		option.cost += g.desk.CopyCost(j.Ticket, p)
		if option.cost < j.class.Late+j.class.LatePerHour && (!found || lateBy(option) < lateBy(best) || option.cost < best.cost) {
			best, found = option, true
		}
	}
	return best, found
}

// pauseForDeadline pauses the option's victims, and reports whether it did. It leaves them running if the job's last
// safe start is still far off, or if its data would arrive only after the victims have stopped.
func (g *Dispatcher) pauseForDeadline(j *job, option pauseOption) bool {
	if option.start+pauseNotice < j.lastSafeStart(option.pool) {
		return false
	}
	g.desk.Copy(j.Ticket, option.pool)
	if stopped := g.now + max(1, seconds(g.policy.Pause.Checkpoint)); option.start > stopped {
		// Look again when a pause would free the GPUs just as the job is ready.
		g.wake(g.now + option.start - stopped)
		return false
	}
	for _, victim := range option.victims {
		g.desk.Pause(victim.Ticket)
	}
	j.victimsStopAt = option.start
	j.clearedPool = option.pool
	return true
}

// chooseVictims fills in the victims and the cost of an option whose pool and start are set. It takes the nodes that
// are cheapest to clear, within the job's limit on racks. It returns false if no pauses make the job fit, or none are
// needed.
func (g *Dispatcher) chooseVictims(j *job, option *pauseOption) bool {
	var nodeOptions []nodeOption
	for _, n := range option.pool.Nodes {
		if onNode, ok := g.victimsOnNode(j, n, option); ok {
			nodeOptions = append(nodeOptions, onNode)
		}
	}
	slices.SortStableFunc(nodeOptions, func(a, b nodeOption) int { return cmp.Compare(a.cost, b.cost) })
	option.cost = math.Inf(1)
	for _, racks := range rackChoices(j, nodeOptions, len(option.pool.Racks)) {
		var victims []*job
		nodes, cost := 0, 0.0
		for _, onNode := range nodeOptions {
			if nodes == j.Nodes || racks != nil && !slices.Contains(racks, onNode.rack) {
				continue
			}
			nodes++
			for _, victim := range onNode.victims {
				if !slices.Contains(victims, victim) {
					victims = append(victims, victim)
					cost += g.pauseCost(victim, j, option)
				}
			}
		}
		if nodes == j.Nodes && len(victims) > 0 && cost < option.cost {
			option.victims, option.cost = victims, cost
		}
	}
	return option.victims != nil
}

// rackChoices returns the sets of racks to try for a job. The racks are sorted by their number of usable nodes, and
// each set is MaxRacks neighbours in that order. A nil set stands for all racks.
func rackChoices(j *job, nodeOptions []nodeOption, racks int) [][]int {
	if j.MaxRacks == 0 || j.MaxRacks >= racks || j.Nodes == 1 {
		return [][]int{nil}
	}
	counts := make([]int, racks)
	roomiest := make([]int, racks)
	for _, onNode := range nodeOptions {
		counts[onNode.rack]++
	}
	for rack := range roomiest {
		roomiest[rack] = rack
	}
	slices.SortStableFunc(roomiest, func(a, b int) int { return counts[b] - counts[a] })
	var choices [][]int
	for first := range racks - j.MaxRacks + 1 {
		choices = append(choices, roomiest[first:first+j.MaxRacks])
	}
	return choices
}

// victimsOnNode picks a node's running jobs, the cheapest for each GPU first, until j would fit. It pauses nothing,
// and returns false if j cannot be made to fit.
func (g *Dispatcher) victimsOnNode(j *job, n *sim.Node, option *pauseOption) (nodeOption, bool) {
	// free is the node's free GPUs at the start. usable is false if j may not use the node then, as when it is down.
	free, usable := g.desk.Room(j.Ticket, n, option.start)
	onNode := nodeOption{rack: n.Rack}
	for usable && free < j.GPUsPerNode {
		var next *job
		var leastPerGPU, nextCost float64
		for _, t := range n.Holders {
			// Skip a job that cannot be paused, or that is expected to end by itself at about the start.
			if t.Phase != model.PhaseRunning || !t.Checkpoint || g.desk.Expected(t) <= option.start+deadlineBuffer {
				continue
			}
			if slices.ContainsFunc(onNode.victims, func(victim *job) bool { return victim.Ticket == t }) {
				continue
			}
			victim := g.jobs[t]
			if !victim.yieldsTo(j) {
				continue
			}
			cost := g.pauseCost(victim, j, option) / float64(min(victim.Nodes, j.Nodes))
			if perGPU := cost / float64(min(victim.GPUsPerNode, j.GPUsPerNode-free)); next == nil || perGPU < leastPerGPU {
				next, leastPerGPU, nextCost = victim, perGPU, cost
			}
		}
		if next == nil {
			return onNode, false
		}
		onNode.victims = append(onNode.victims, next)
		onNode.cost += nextCost
		free += next.GPUsPerNode
	}
	return onNode, usable
}

// pauseCost returns the cost of pausing a victim for j: the pause's own price, the GPU time of the checkpoint and
// restart, the victim's delay, and the risk to its deadline.
func (g *Dispatcher) pauseCost(victim, j *job, option *pauseOption) float64 {
	pause := g.policy.Pause
	wasted := seconds(pause.Checkpoint + pause.Restart)
	length := j.runSeconds(option.pool) // The victim is taken to wait for all of j's run.
	timeCostPerGPU := (victim.class.Value*option.pool.Speed*float64(wasted) + victim.class.Waiting*float64(length)) / hour
	cost := pause.Cost + float64(victim.GPUs())*(pause.CostPerGPU+timeCostPerGPU)
	if end := g.desk.Expected(victim.Ticket); victim.Deadline > g.now && end+wasted+length > victim.Deadline {
		// The more of the time up to its deadline the victim loses, the likelier it is to be late.
		cost += victimDeadlineWeight * victim.class.Late * min(1, float64(wasted+length)/float64(victim.Deadline-g.now))
	}
	return cost
}

// yieldsTo reports whether the running job j may be paused for a waiting one. A later deadline, or none, yields to an
// earlier one. Between two jobs without a deadline, the one whose delay costs far less yields.
func (j *job) yieldsTo(waiting *job) bool {
	if j.Deadline == sim.Never && waiting.Deadline == sim.Never {
		return minDelayCostRatio*j.delayCost < waiting.delayCost
	}
	return j.Deadline > waiting.Deadline
}
