// Package greedy is the strongest baseline that needs no planner. It takes the place of the simulated
// scheduler and decides job by job: any site, earliest deadline first, backfill on the planner's own
// forecasts, pauses for urgent jobs and for large ones, and rent as a last resort.
//
// Its constants were tuned for the least cost on five-sites and on Chronus.
package greedy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dayahead/adapters/sim"
	"dayahead/model"
)

const (
	minute = 60
	hour   = 60 * minute
	lull   = 7 * 24 * hour
	// refreshEvery is how often all forecasts and weights are renewed, as in the planner's cycle.
	refreshEvery = 30 * minute
	// roundEvery is the least time between two full rounds, unless a job with a deadline arrives.
	roundEvery = 30
	// While larger jobs wait, those of up to small GPUs try the slowest pools first, and leave them the fast ones.
	small = 64
)

// Forecaster is the planner's view of jobs.
type Forecaster interface {
	// Refresh takes in the cluster's present state, with the jobs that have ended since the last call.
	Refresh() error
	Job(now time.Time, o model.Observed) (model.Job, error)
}

// Dispatcher is the policy. It implements sim.Dispatcher.
type Dispatcher struct {
	policy     model.Policy
	forecaster Forecaster
	err        error

	desk sim.Desk
	now  int64
	// jobs holds those that have not ended. queue holds the waiting ones, in order.
	jobs  map[*sim.Ticket]*job
	queue []*job

	changedAt, refreshAt, roundAt, hurryAt, wakeAt int64
	// owedUntil is when the last pause for a job without a deadline has freed its GPUs.
	owedUntil int64
	// headroomUntil is how long GPUs are kept free for urgent jobs.
	headroomUntil int64
	// gangsWait says that a job larger than small was waiting at the last refresh.
	gangsWait bool
}

// job is a ticket with its forecast.
type job struct {
	*sim.Ticket
	class  model.Class
	queued bool
	// own and cloud are the pools in which it should end within its limit.
	own, cloud []*sim.Pool
	// work is in seconds at speed 1, and restart is what a new run spends before it.
	work    float64
	restart int64
	// due is its deadline while that can still be met, and otherwise Never.
	due int64
	// worth is what an hour's delay costs, and density orders the jobs that are not due.
	worth, density float64
	// roomAt is when the jobs that were paused for it, in the pool roomIn, have stopped.
	roomAt int64
	roomIn *sim.Pool
}

// New returns the policy for a cluster with these prices.
func New(policy model.Policy, f Forecaster) *Dispatcher {
	return &Dispatcher{policy: policy, forecaster: f, jobs: map[*sim.Ticket]*job{}}
}

// Err returns the first failure of the forecaster. After one, no job is started.
func (g *Dispatcher) Err() error { return g.err }

// Dispatch implements sim.Dispatcher.
func (g *Dispatcher) Dispatch(d sim.Desk, changed []*sim.Ticket) {
	g.desk, g.now = d, d.Now()
	if g.err == nil && g.now >= g.refreshAt {
		g.refresh()
	}
	for _, t := range changed {
		if g.changedAt = g.now; g.err == nil {
			g.note(t)
		}
	}
	if g.err != nil || len(g.queue) == 0 {
		return
	}
	if g.now >= g.roundAt || g.now == g.owedUntil {
		g.roundAt = g.now + roundEvery
		g.round()
	} else {
		g.startHead()
		g.wake(g.roundAt)
	}
	// In a lull of weeks, as behind one very long job, the looks grow rarer.
	g.wake(max(g.refreshAt, g.now+(g.now-g.changedAt-lull)/8))
}

// wake asks for a call no later than a time.
func (g *Dispatcher) wake(at int64) {
	if g.wakeAt <= g.now || at < g.wakeAt {
		g.wakeAt = at
		g.desk.Wake(at)
	}
}

func (g *Dispatcher) refresh() {
	g.refreshAt = g.now - g.now%refreshEvery + refreshEvery
	if g.err = g.forecaster.Refresh(); g.err != nil {
		return
	}
	g.gangsWait = slices.ContainsFunc(g.queue, func(j *job) bool { return j.GPUs() > small })
	for _, j := range g.jobs {
		if j.Phase == model.PhaseRunning || j.Phase == model.PhaseWaiting {
			g.forecast(j)
		}
	}
	slices.SortFunc(g.queue, order)
}

// note takes in a job's new phase.
func (g *Dispatcher) note(t *sim.Ticket) {
	j := g.jobs[t]
	switch {
	case t.Phase == model.PhaseEnded:
		delete(g.jobs, t)
	case t.Phase == model.PhaseWaiting && (j == nil || !j.queued):
		j = &job{Ticket: t, queued: true}
		g.jobs[t] = j
		g.forecast(j)
		i, _ := slices.BinarySearchFunc(g.queue, j, order)
		g.queue = slices.Insert(g.queue, i, j)
		if j.due != sim.Never {
			g.roundAt = g.now
			if len(j.own) > 0 && j.lastStart(j.own[0]) < g.now {
				g.headroomUntil = g.now + headroomFor
			}
		}
	}
}

func order(a, b *job) int {
	if a.due != sim.Never || b.due != sim.Never {
		return cmp.Or(cmp.Compare(a.due, b.due), a.Number-b.Number)
	}
	return cmp.Or(cmp.Compare(b.density, a.density), a.Number-b.Number)
}

func (g *Dispatcher) forecast(j *job) {
	now, observed := time.Unix(g.now, 0).UTC(), g.desk.Observe(j.Ticket)
	seen, err := g.forecaster.Job(now, observed)
	if err != nil {
		g.err = fmt.Errorf("job %s has no forecast: %w", observed.ID.ID, err)
		return
	}
	j.work = max(1, time.Duration(seen.Work).Seconds())
	if j.Phase == model.PhaseRunning {
		// A snapshot counts the work that is left from the start of the present slot.
		slot := now.Truncate(time.Duration(g.policy.Slot)).Unix()
		g.desk.Expect(j.Ticket, max(g.now+minute, slot+int64(j.work/j.Pool.Speed)))
		return
	}
	if j.class = g.policy.Classes[observed.Tags["class"]]; observed.Earlier > 0 {
		j.restart = seconds(g.policy.Pause.Restart)
	}
	if j.choosePools(time.Duration(seen.Limit).Seconds()); g.gangsWait && j.GPUs() <= small {
		slices.SortStableFunc(j.own, func(a, b *sim.Pool) int { return cmp.Compare(a.Speed, b.Speed) })
	}

	weight, gpus := 1.0, float64(j.GPUs())
	if seen.Weight != nil {
		weight = *seen.Weight
	}
	delay := j.class.Waiting * weight
	if j.due = j.Deadline; j.Deadline <= g.now {
		j.due = sim.Never
		delay += j.class.LatePerHour / gpus
	}
	// Smith's rule, with the job's value spread over the horizon: what waits beyond it is lost.
	value := j.class.Value * weight / g.policy.Horizon.Hours()
	j.density = delay/(j.work/hour) + value
	j.worth = gpus * (delay + value*min(j.work/hour, g.policy.Horizon.Hours()))
}

func (j *job) choosePools(limit float64) {
	j.own, j.cloud = j.own[:0], j.cloud[:0]
	for _, p := range j.Allowed {
		// The fastest own pool comes first, and is kept in any case.
		switch tooSlow := limit > 0 && p.Speed < 1 && j.work/p.Speed > limit+1; {
		case tooSlow && len(j.own) > 0:
		case p.Rent == nil:
			j.own = append(j.own, p)
		default:
			j.cloud = append(j.cloud, p)
		}
	}
}

// length returns how long a new run is expected to hold its nodes.
func (j *job) length(p *sim.Pool) int64 {
	length := j.restart + max(1, int64(j.work/p.Speed))
	if p.Rent != nil {
		length += seconds(p.Rent.LeadTime)
	}
	return length
}

func seconds(d model.Duration) int64 { return int64(time.Duration(d) / time.Second) }
