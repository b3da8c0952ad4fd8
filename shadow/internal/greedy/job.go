package greedy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// job is the simulator's record of a job, with what the policy has worked out from its forecast.
type job struct {
	*sim.Ticket
	class model.Class
	// queued is true from when the job enters the queue until it is started.
	queued bool
	// ownPools and cloudPools are the pools that the job may use, less those so slow that it would exceed its time
	// limit there.
	ownPools, cloudPools []*sim.Pool
	// work is the forecast of the remaining run time, in seconds at speed 1. restart is the time that a run needs to load
	// a checkpoint first, and zero for the job's first run.
	work    float64
	restart int64
	// due is the job's deadline, or sim.Never if it has none or that has passed.
	due int64
	// delayCost is what an hour's delay of the whole job costs. priority orders the jobs whose due is sim.Never, the
	// highest first.
	delayCost, priority float64
	// victimsStopAt is when the jobs that were paused for this one will have stopped, and clearedPool is where they ran.
	victimsStopAt int64
	clearedPool   *sim.Pool
}

// queueOrder puts the jobs with a deadline still ahead first, the earliest first, and then the others by priority. Ties
// go by arrival.
func queueOrder(a, b *job) int {
	if a.due != sim.Never || b.due != sim.Never {
		return cmp.Or(cmp.Compare(a.due, b.due), a.Number-b.Number)
	}
	return cmp.Or(cmp.Compare(b.priority, a.priority), a.Number-b.Number)
}

// forecast renews what follows from a job's forecast: a running job's expected end, or a waiting job's pools, delay
// cost and priority.
func (g *Dispatcher) forecast(j *job) {
	now := time.Unix(g.now, 0).UTC()
	observed := g.desk.Observe(j.Ticket)
	forecast, err := g.forecaster.Job(now, observed)
	if err != nil {
		g.err = fmt.Errorf("job %s has no forecast: %w", observed.ID.ID, err)
		return
	}
	j.work = max(1, time.Duration(forecast.Work).Seconds())
	if j.Phase == model.PhaseRunning {
		// A snapshot counts the work that is left from the start of the present slot.
		slot := now.Truncate(time.Duration(g.policy.Slot)).Unix()
		g.desk.Expect(j.Ticket, max(g.now+minute, slot+int64(j.work/j.Pool.Speed)))
		return
	}
	j.class = g.policy.Classes[observed.Tags["class"]]
	if observed.Earlier > 0 { // Earlier runs have saved work in a checkpoint.
		j.restart = seconds(g.policy.Pause.Restart)
	}
	j.choosePools(time.Duration(forecast.Limit).Seconds())
	// A small job tries the slowest pools first, to leave the fast ones to the large jobs that wait.
	if g.largeJobsWait && j.GPUs() <= smallJobGPUs {
		slices.SortStableFunc(j.ownPools, func(a, b *sim.Pool) int { return cmp.Compare(a.Speed, b.Speed) })
	}

	gpus := float64(j.GPUs())
	weight := 1.0
	if forecast.Weight != nil {
		weight = *forecast.Weight
	}
	delay := j.class.Waiting * weight // for each GPU and hour
	j.due = j.Deadline
	if j.Deadline <= g.now {
		j.due = sim.Never
		delay += j.class.LatePerHour / gpus
	}
	// The priority is Smith's rule: cost of delay over run time. The value of the job's work is added, spread over the
	// horizon, since work that is pushed beyond the horizon is lost.
	value := j.class.Value * weight / g.policy.Horizon.Hours()
	j.priority = delay/(j.work/hour) + value
	j.delayCost = gpus * (delay + value*min(j.work/hour, g.policy.Horizon.Hours()))
}

// choosePools fills in ownPools and cloudPools. limit is the job's time limit in seconds, or zero for none.
func (j *job) choosePools(limit float64) {
	j.ownPools, j.cloudPools = j.ownPools[:0], j.cloudPools[:0]
	for _, p := range j.Allowed {
		// The fastest own pool comes first, and is kept in any case.
		switch tooSlow := limit > 0 && p.Speed < 1 && j.work/p.Speed > limit+1; {
		case tooSlow && len(j.ownPools) > 0: // The pool is left out.
		case p.Rent == nil:
			j.ownPools = append(j.ownPools, p)
		default:
			j.cloudPools = append(j.cloudPools, p)
		}
	}
}

// runSeconds returns how many seconds a new run in a pool is expected to hold its nodes.
func (j *job) runSeconds(p *sim.Pool) int64 {
	length := j.restart + max(1, int64(j.work/p.Speed))
	if p.Rent != nil {
		length += seconds(p.Rent.LeadTime)
	}
	return length
}

func seconds(d model.Duration) int64 { return int64(time.Duration(d) / time.Second) }
