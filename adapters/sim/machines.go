package sim

import (
	"math"
	"slices"
	"time"

	"dayahead/model"
)

const (
	// checkpointEvery is how often a job that checkpoints does so by itself.
	checkpointEvery = 30 * minute
	// requeueWait is how long Slurm keeps a requeued job from starting.
	requeueWait = 120
	// killGrace is how long a job can outlive its limit: Slurm looks every 30 s, then waits KillWait.
	killGrace = 60
)

// start gives a waiting job its nodes, and sets the event that will end the run.
func (c *Cluster) start(t *Ticket, p *Pool, nodes []*Node, until int64) {
	booted := c.now + p.lead
	run := Run{
		Job: t.Number, Pool: p, Nodes: nodeNames(nodes), GPUsPerNode: t.GPUsPerNode, Start: timeOf(c.now),
		working: booted, stopped: Never, before: t.saved,
	}
	if t.saved > 0 {
		run.working += seconds(time.Duration(c.scenario.Policy.Pause.Restart))
	}
	t.run, c.log.Runs = len(c.log.Runs), append(c.log.Runs, run)
	t.Pool, t.held, t.until, t.holds = p, slices.Clone(nodes), until, nil
	c.board.take(nodes, t.GPUsPerNode, c.now, until, false)
	for _, n := range nodes {
		n.addFree(-t.GPUsPerNode)
		n.Holders = append(n.Holders, t)
	}
	t.waited += c.now - t.queued
	c.waiting--
	c.holding++
	c.enter(t, model.PhaseRunning)
	if p.lead > 0 {
		c.whileUnchanged(t, booted, func() { t.seen = nil })
	}

	// A run time over the limit is one that the real cluster let pass, so it passes here too.
	end := run.working + int64(math.Ceil((t.work-t.saved)/p.Speed-1e-6))
	kill := booted + max(t.limit, int64(math.Ceil(t.work))) + killGrace
	if end <= kill || t.job.Limit == 0 {
		c.whileUnchanged(t, max(end, c.now+1), func() { c.finish(t) })
		return
	}
	c.whileUnchanged(t, kill, func() {
		t.limit *= 2 // Its owner submits it again, and asks for more.
		c.lose(t)
	})
}

func (c *Cluster) finish(t *Ticket) {
	c.release(t, Done, t.work)
	c.ended = append(c.ended, t)
	c.enter(t, model.PhaseEnded)
}

// pause stops a running job's work. It keeps its nodes while it writes its checkpoint.
func (c *Cluster) pause(t *Ticket) {
	run := &c.log.Runs[t.run]
	run.stopped = c.now
	reached := run.reached(c.now)
	t.until = c.now + seconds(time.Duration(c.scenario.Policy.Pause.Checkpoint))
	t.startTime = 0
	if reached > t.saved {
		c.leaveCheckpoint(t, t.until)
	}
	c.enter(t, model.PhaseStopping)
	c.whileUnchanged(t, t.until, func() {
		c.release(t, Paused, reached)
		t.saved = reached
		c.requeue(t)
	})
}

// lose ends a run at once. The job keeps only what its last checkpoint holds.
func (c *Cluster) lose(t *Ticket) {
	run := &c.log.Runs[t.run]
	worked := max(0, min(c.now, run.stopped)-run.working)
	if t.Phase == model.PhaseRunning {
		t.startTime = 0
	}
	if t.Checkpoint && worked >= checkpointEvery {
		t.saved = run.reached(run.working + worked - worked%checkpointEvery)
		if t.Phase == model.PhaseRunning {
			c.leaveCheckpoint(t, c.now)
		}
	}
	c.release(t, Lost, t.saved)
	c.requeue(t)
}

func (c *Cluster) release(t *Ticket, outcome Outcome, kept float64) {
	run := &c.log.Runs[t.run]
	run.End, run.Outcome, run.after = timeOf(c.now), outcome, kept
	for _, n := range t.held {
		n.addFree(t.GPUsPerNode)
		n.Holders = slices.DeleteFunc(n.Holders, func(h *Ticket) bool { return h == t })
	}
	c.holding--
}

func (c *Cluster) requeue(t *Ticket) {
	t.restarts++
	t.renting = t.renting && t.Pool.Rent != nil
	if t.startTime == 0 {
		t.notBefore = c.now + requeueWait
		c.wake(t.notBefore)
	}
	c.enqueue(t)
}
