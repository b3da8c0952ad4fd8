// Package greedy is the strongest baseline that needs no planner. It takes the place of the simulated
// scheduler and decides job by job: any site, earliest deadline first, backfill on the planner's own
// forecasts, pauses for urgent jobs and for large ones, and rent as a last resort.
//
// Start at [Dispatcher.Dispatch], and then read round.go. Times and durations are seconds of simulated time.
// "Own" pools are the fleet's, as opposed to the cloud's. A booking keeps nodes for a job only within one round.
package greedy

import (
	"slices"
	"time"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// Forecaster gives the policy the planner's own forecasts and weights.
type Forecaster interface {
	// Refresh takes in the cluster's present state, with the jobs that have ended since the last call.
	Refresh() error
	// Job returns a job as it would stand in the planner's snapshot.
	Job(now time.Time, o model.Observed) (model.Job, error)
}

// Dispatcher is the policy. It implements sim.Dispatcher.
type Dispatcher struct {
	policy     model.Policy
	forecaster Forecaster
	err        error

	// desk is the access to the simulated cluster.
	desk sim.Desk
	now  int64
	// jobs holds the jobs that have not ended. queue holds the waiting ones, sorted by queueOrder.
	jobs  map[*sim.Ticket]*job
	queue []*job

	// changedAt is when a job last changed its phase.
	changedAt int64
	// refreshAt is when the forecasts are next renewed, and roundAt when the next round of backfill is due.
	// costlyWaitCheckAt is when pauses for jobs without a deadline are next considered. wakeAt is when the next call of
	// Dispatch was asked for.
	refreshAt, roundAt, costlyWaitCheckAt, wakeAt int64
	// pausesDoneAt is when the latest pauses for a job without a deadline will have freed their GPUs.
	pausesDoneAt int64
	// headroomUntil is the time until which some GPUs are kept free for jobs with a deadline.
	headroomUntil int64
	// largeJobsWait is set if a job of more than smallJobGPUs was waiting at the last refresh.
	largeJobsWait bool
}

// New returns the policy for a cluster with these prices.
func New(policy model.Policy, f Forecaster) *Dispatcher {
	return &Dispatcher{policy: policy, forecaster: f, jobs: map[*sim.Ticket]*job{}}
}

// Err returns the first failure of the forecaster. After one, no job is started.
func (g *Dispatcher) Err() error { return g.err }

// Dispatch implements sim.Dispatcher. It takes in the jobs that changed, and then runs a round of backfill if one is
// due. Between rounds it only starts jobs from the head of the queue.
func (g *Dispatcher) Dispatch(d sim.Desk, changed []*sim.Ticket) {
	g.desk = d
	g.now = d.Now()
	if g.err == nil && g.now >= g.refreshAt {
		g.refresh()
	}
	for _, t := range changed {
		g.changedAt = g.now
		if g.err == nil {
			g.phaseChanged(t)
		}
	}
	if g.err != nil || len(g.queue) == 0 {
		return
	}
	if g.now >= g.roundAt || g.now == g.pausesDoneAt {
		g.roundAt = g.now + roundEvery
		g.round()
	} else {
		g.startFromHead()
		g.wake(g.roundAt)
	}
	// When nothing changes for weeks, as behind one very long job, the wake-ups grow rarer.
	g.wake(max(g.refreshAt, g.now+(g.now-g.changedAt-quietAfter)/quietStepDivisor))
}

// wake asks for a call of Dispatch no later than at.
func (g *Dispatcher) wake(at int64) {
	if g.wakeAt <= g.now || at < g.wakeAt {
		g.wakeAt = at
		g.desk.Wake(at)
	}
}

// refresh renews the forecasts of all jobs, and sorts the queue by them.
func (g *Dispatcher) refresh() {
	g.refreshAt = g.now - g.now%refreshEvery + refreshEvery
	if g.err = g.forecaster.Refresh(); g.err != nil {
		return
	}
	g.largeJobsWait = slices.ContainsFunc(g.queue, func(j *job) bool { return j.GPUs() > smallJobGPUs })
	for _, j := range g.jobs {
		if j.Phase == model.PhaseRunning || j.Phase == model.PhaseWaiting {
			g.forecast(j)
		}
	}
	slices.SortFunc(g.queue, queueOrder)
}

// phaseChanged forgets a job that ended, and queues one that arrived or was requeued. A job with a deadline brings the
// next round forward. If that job is already too late to meet its deadline with the safety margins, some GPUs are kept
// free for a while for the next such job.
func (g *Dispatcher) phaseChanged(t *sim.Ticket) {
	j := g.jobs[t]
	switch {
	case t.Phase == model.PhaseEnded:
		delete(g.jobs, t)
	case t.Phase == model.PhaseWaiting && (j == nil || !j.queued):
		j = &job{Ticket: t, queued: true}
		g.jobs[t] = j
		g.forecast(j)
		i, _ := slices.BinarySearchFunc(g.queue, j, queueOrder)
		g.queue = slices.Insert(g.queue, i, j)
		if j.due != sim.Never {
			g.roundAt = g.now
			if len(j.ownPools) > 0 && j.lastSafeStart(j.ownPools[0]) < g.now {
				g.headroomUntil = g.now + headroomFor
			}
		}
	}
}
