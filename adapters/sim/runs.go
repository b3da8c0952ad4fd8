package sim

import (
	"math"
	"slices"
	"time"

	"dayahead/model"
)

// This file starts and ends runs. Only this part of the cluster acts on a job's true run time.

// start gives a waiting job its nodes, and schedules the end of the run. until is when the scheduler expects that end.
func (c *Cluster) start(t *Ticket, p *Pool, nodes []*Node, until int64) {
	booted := c.now + p.bootTime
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
	t.heldNodes = slices.Clone(nodes)
	t.expectedEnd = until
	t.holds = nil
	// false marks this use of the GPUs as a start, and not as a booking.
	c.timeline.occupy(nodes, t.GPUsPerNode, c.now, until, false)
	for _, n := range nodes {
		n.addFree(-t.GPUsPerNode)
		n.Holders = append(n.Holders, t)
	}
	t.waitedEarlier += c.now - t.queuedAt
	c.waiting--
	c.holdingNodes++
	c.setPhase(t, model.PhaseRunning)
	if p.bootTime > 0 {
		// Read shows a later start once the nodes have booted.
		c.atIfSamePhase(t, booted, func() { t.cached = nil })
	}

	// A job is killed only if it exceeds both its time limit and its run time at speed 1, as it can on slower GPUs. The
	// latter counts since a history may have jobs that the real cluster let run past their limits. The 1e-6 keeps a
	// rounding error from adding a second.
	end := run.workFrom + int64(math.Ceil((t.work-t.savedWork)/p.Speed-1e-6))
	kill := booted + max(t.limit, int64(math.Ceil(t.work))) + killGrace
	if end <= kill || t.job.Limit == 0 {
		c.atIfSamePhase(t, max(end, c.now+1), func() { c.finish(t) })
		return
	}
	c.atIfSamePhase(t, kill, func() {
		t.limit *= 2 // Its owner submits it again, and asks for more.
		c.killRun(t)
	})
}

// finish ends the run of a job that has done all its work.
func (c *Cluster) finish(t *Ticket) {
	c.release(t, Done, t.work)
	c.ended = append(c.ended, t)
	c.setPhase(t, model.PhaseEnded)
}

// pause stops a running job's work. It keeps its nodes while it writes its checkpoint.
func (c *Cluster) pause(t *Ticket) {
	run := &c.log.Runs[t.runIndex]
	run.workUntil = c.now
	workDone := run.workDoneAt(c.now)
	// The nodes come free when the checkpoint is written. A start time that was set for this run is cleared.
	t.expectedEnd = c.now + seconds(time.Duration(c.scenario.Policy.Pause.Checkpoint))
	t.startTime = 0
	if workDone > t.savedWork {
		c.leaveCheckpoint(t, t.expectedEnd)
	}
	c.setPhase(t, model.PhaseStopping)
	c.atIfSamePhase(t, t.expectedEnd, func() {
		c.release(t, Paused, workDone)
		t.savedWork = workDone
		c.requeue(t)
	})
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
	for _, n := range t.heldNodes {
		n.addFree(t.GPUsPerNode)
		n.Holders = slices.DeleteFunc(n.Holders, func(h *Ticket) bool { return h == t })
	}
	c.holdingNodes--
}

// requeue puts a job back in the queue after a run. Unless it has a start time, it must first wait for requeueWait.
func (c *Cluster) requeue(t *Ticket) {
	t.restarts++
	// The cloud stays open to the job only if this run was there.
	t.mayUseCloud = t.mayUseCloud && t.Pool.Rent != nil
	if t.startTime == 0 {
		t.notBefore = c.now + requeueWait
		c.wake(t.notBefore)
	}
	c.enqueue(t)
}
