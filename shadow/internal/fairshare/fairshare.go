// Package fairshare is the baseline for budgets. It uses the planner's own charges, weights and minimum runtimes, but
// makes no plan, and takes the place of the simulated scheduler.
//
// Jobs start in the order of their weight, with backfill. A job that does not fit has jobs paused that weigh less and
// are past their minimum runtime. The first large gang that still does not fit gets a booking, which keeps its nodes.
//
// Start at [Dispatcher.Dispatch]. Times and durations are seconds of simulated time.
package fairshare

import (
	"cmp"
	"slices"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// SnapshotFunc returns the snapshot that the planner would make now, with each job's weight, charge and protection.
type SnapshotFunc func() (model.Snapshot, error)

// Dispatcher is the policy. It implements sim.Dispatcher.
type Dispatcher struct {
	snapshot SnapshotFunc
	// checkpointSeconds is how long a paused job still holds its GPUs.
	checkpointSeconds int64
	err               error

	// desk is the access to the simulated cluster.
	desk sim.Desk
	// refreshAt is when the jobs' weights are next renewed.
	now, refreshAt int64
	// snapshotJobs has the jobs of the last refresh's snapshot, by id.
	snapshotJobs map[string]*model.Job
	// jobs holds the jobs that have not ended.
	jobs map[*sim.Ticket]*job
	// gangBooking has the nodes and the time that are booked for a large gang in this round. Its Nodes are nil if there
	// is no such booking.
	gangBooking sim.Slot
}

// job is the simulator's record of a job, with what the policy knows of it.
type job struct {
	*sim.Ticket
	id string
	// short is set if the time limit is at most shortLimit.
	short  bool
	weight float64
	// length is the job's time limit. protectedUntil is when its present run may first be paused.
	length, protectedUntil int64
	// victimsStopAt is when the jobs that were paused for this one will have stopped.
	victimsStopAt int64
}

// New returns the policy.
func New(policy model.Policy, snapshot SnapshotFunc) *Dispatcher {
	checkpointSeconds := max(1, int64(policy.Pause.Checkpoint.Hours()*3600))
	return &Dispatcher{snapshot: snapshot, checkpointSeconds: checkpointSeconds, jobs: map[*sim.Ticket]*job{}}
}

// Err returns the first failure to make a snapshot. After one, no job is started.
func (f *Dispatcher) Err() error { return f.err }

// Dispatch implements sim.Dispatcher. It takes in the jobs that changed, renews the weights if that is due, and runs a
// round.
func (f *Dispatcher) Dispatch(d sim.Desk, changed []*sim.Ticket) {
	f.desk = d
	f.now = d.Now()
	for _, t := range changed {
		if t.Phase == model.PhaseEnded {
			delete(f.jobs, t)
		} else if f.jobs[t] == nil {
			o := d.Observe(t)
			f.jobs[t] = &job{
				Ticket: t, id: o.ID.ID, short: o.Limit > 0 && o.Limit <= shortLimit,
				length: int64(cmp.Or(o.Limit, unlimitedLength).Seconds()),
			}
		}
	}
	weightsRenewed := f.now >= f.refreshAt && len(f.jobs) > 0
	if weightsRenewed {
		f.refresh()
	}
	if f.err == nil {
		f.round(weightsRenewed)
	}
}

// refresh takes each job's weight and protection from a new snapshot.
func (f *Dispatcher) refresh() {
	f.refreshAt = f.now - f.now%refreshEvery + refreshEvery
	f.desk.Wake(f.refreshAt)
	var s model.Snapshot
	if s, f.err = f.snapshot(); f.err != nil {
		return
	}
	f.snapshotJobs = make(map[string]*model.Job, len(s.Jobs))
	for i := range s.Jobs {
		f.snapshotJobs[s.Jobs[i].ID] = &s.Jobs[i]
	}
	for _, j := range f.jobs {
		latest := f.snapshotJobs[j.id]
		if latest == nil {
			continue
		}
		// Under budgets the planner divides a weight by the class's value, so that classes do not count. This undoes that.
		j.weight = *latest.Weight * s.Policy.Classes[latest.Class].Value
		if latest.Running != nil {
			j.protectedUntil = max(0, latest.ProtectedUntil().Unix())
		}
	}
}

// isLarge reports whether a job is a gang that needs a large part of its pool and is within its team's budget. Such a
// job goes ahead of all that go by weight, and is never paused.
func (f *Dispatcher) isLarge(j *job) bool {
	latest := f.snapshotJobs[j.id]
	return j.Nodes > 1 && largeGangDivisor*j.Nodes >= len(j.Allowed[0].Nodes) && latest != nil && latest.Charge == model.Charged
}

// priority orders the queue, the highest first. To have a running job paused, a waiting job's priority must also exceed
// that job's weight.
func (f *Dispatcher) priority(j *job) float64 {
	switch {
	case j.victimsStopAt >= f.now:
		return priorityCleared
	case j.short:
		return priorityShort
	case f.isLarge(j):
		return priorityLargeGang
	}
	return j.weight
}

// round goes through the queue by priority. It starts each job that fits, and for the others it may pause jobs or book
// nodes. Unless the weights were just renewed, jobs are paused only for a short job.
func (f *Dispatcher) round(weightsRenewed bool) {
	var queue []*job
	for _, j := range f.jobs {
		if j.Phase == model.PhaseWaiting {
			queue = append(queue, j)
		}
	}
	slices.SortFunc(queue, func(a, b *job) int { return cmp.Or(cmp.Compare(f.priority(b), f.priority(a)), a.Number-b.Number) })
	f.gangBooking = sim.Slot{}
	for _, j := range queue {
		if slices.ContainsFunc(j.Allowed, func(p *sim.Pool) bool { return p.Rent == nil && f.desk.Start(j.Ticket, p, j.length) }) {
			j.protectedUntil = sim.Never // until the next refresh says otherwise
			continue
		}
		// Allowed[0] is the job's preferred pool, and ready is when its data and any wait after a requeue let it start
		// there.
		ready, _ := f.desk.Ready(j.Ticket, j.Allowed[0])
		if j.victimsStopAt < f.now && ready <= f.now+f.checkpointSeconds && (weightsRenewed || j.short) {
			f.pauseFor(j)
		}
		// A large gang must wait until the jobs on its nodes may be paused. Its booking keeps longer runs from starting there.
		if j.victimsStopAt >= f.now || f.gangBooking.Nodes == nil && f.isLarge(j) {
			f.book(j)
		}
	}
}
