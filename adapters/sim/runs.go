package sim

import (
	"math"
	"slices"
	"time"

	"dayahead/model"
)

// This file starts and ends runs. Only this part of the cluster acts on a job's true run time.

// start begins the run of a job that has just been given nodes, and schedules its end.
func (c *Cluster) start(t *Ticket, p *Pool) {
	nodes := c.nodesOf(t.queued.Held())
	booted := c.now + p.state.BootTime
	run := Run{
		Job: t.Number, Pool: p, Nodes: nodeNames(nodes), GPUsPerNode: t.GPUsPerNode, Start: timeOf(c.now),
		workFrom: booted, workUntil: Never, savedAtStart: t.savedWork,
	}
	if t.savedWork > 0 {
		run.workFrom += seconds(time.Duration(c.scenario.Policy.Pause.Restart))
	}
	t.runIndex = len(c.log.Runs)
	c.log.Runs = append(c.log.Runs, run)
	t.Pool = p
	t.spilledTo = nil
	t.heldNodes = nodes
	t.holds = nil
	for _, n := range nodes {
		n.Holders = append(n.Holders, t)
	}
	t.waitedEarlier += c.now - t.queued.QueuedAt
	c.waiting--
	c.holdingNodes++
	c.setPhase(t, model.PhaseRunning)
	if p.state.BootTime > 0 {
		// Read shows a later start once the nodes have booted.
		c.atIfSamePhase(t, booted, func() { t.cached = nil })
	}

	// A job is killed only if it exceeds both its time limit and its run time at speed 1, as it can on slower GPUs. The
	// latter counts since a history may have jobs that the real cluster let run past their limits. The 1e-6 keeps a
	// rounding error from adding a second.
	end := run.workFrom + int64(math.Ceil((t.work-t.savedWork)/p.Speed-1e-6))
	kill := booted + max(t.queued.Limit, int64(math.Ceil(t.work))) + killGrace
	if end <= kill || t.job.Limit == 0 {
		c.atIfSamePhase(t, max(end, c.now+1), func() { c.finish(t) })
		return
	}
	c.atIfSamePhase(t, kill, func() {
		t.queued.Limit *= 2 // Its owner submits it again, and asks for more.
		c.killRun(t)
	})
}

// finish ends the run of a job that has done all its work.
func (c *Cluster) finish(t *Ticket) {
	c.release(t, Done, t.work)
	c.ended = append(c.ended, t)
	c.setPhase(t, model.PhaseEnded)
	if c.options.Prioritizer != nil {
		c.options.Prioritizer.Ended(Desk{c}, t)
	}
}

// pause stops a running job's work. It keeps its nodes while it writes its checkpoint.
func (c *Cluster) pause(t *Ticket) {
	run := &c.log.Runs[t.runIndex]
	run.workUntil = c.now
	workDone := run.workDoneAt(c.now)
	// The nodes come free when the checkpoint is written. A start time that was set for this run is cleared.
	t.queued.ExpectedEnd = c.checkpointWrittenAt()
	t.startTime = 0
	if workDone > t.savedWork {
		c.leaveCheckpoint(t, t.queued.ExpectedEnd)
	}
	c.setPhase(t, model.PhaseStopping)
	c.atIfSamePhase(t, t.queued.ExpectedEnd, func() {
		c.release(t, Paused, workDone)
		t.savedWork = workDone
		c.requeue(t)
	})
}

// checkpointWrittenAt returns when a job that is paused now lets go of its nodes.
func (c *Cluster) checkpointWrittenAt() int64 {
	return c.now + seconds(time.Duration(c.scenario.Policy.Pause.Checkpoint))
}

// killRun ends a run at once, and queues the job again. The job keeps only the work up to its last periodic checkpoint.
func (c *Cluster) killRun(t *Ticket) {
	run := &c.log.Runs[t.runIndex]
	// A running job's start time is cleared. A job that was being paused keeps its own, which is for the next run.
	worked := max(0, min(c.now, run.workUntil)-run.workFrom)
	if t.Phase == model.PhaseRunning {
		t.startTime = 0
	}
	// worked is in seconds. The last periodic checkpoint was at the last whole multiple of checkpointEvery.
	if t.Checkpoint && worked >= checkpointEvery {
		t.savedWork = run.workDoneAt(run.workFrom + worked - worked%checkpointEvery)
		if t.Phase == model.PhaseRunning {
			c.leaveCheckpoint(t, c.now)
		}
	}
	c.release(t, Lost, t.savedWork)
	c.requeue(t)
}

// release frees a job's nodes, and logs the end of its run. kept is the job's saved work, in seconds at speed 1.
func (c *Cluster) release(t *Ticket, outcome Outcome, kept float64) {
	run := &c.log.Runs[t.runIndex]
	run.End = timeOf(c.now)
	run.Outcome = outcome
	run.savedAtEnd = kept
	c.scheduler.End(&t.queued, c.now)
	for _, n := range t.heldNodes {
		n.Holders = slices.DeleteFunc(n.Holders, func(h *Ticket) bool { return h == t })
	}
	c.holdingNodes--
}

// requeue puts a job back in the queue after a run. Unless it has a start time, it must first wait for requeueWait.
func (c *Cluster) requeue(t *Ticket) {
	t.restarts++
	// The cloud stays open to the job only if this run was there.
	t.mayUseCloud = t.mayUseCloud && t.Pool.Rent != nil
	// A job that had spilled over may start again where its data now lies.
	if c.options.SpillOver && t.Pool.Rent == nil && !slices.Contains(t.home, t.Pool) {
		t.spilledTo = []*Pool{t.Pool}
	}
	if t.startTime == 0 {
		t.notBefore = c.now + requeueWait
		c.wake(t.notBefore)
	}
	c.enqueue(t)
}
