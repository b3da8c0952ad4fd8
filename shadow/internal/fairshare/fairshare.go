// Package fairshare is the baseline for budgets: the planner's own charges, weights and minimum runtimes, with no
// plan. It takes the place of the simulated scheduler. Jobs start by their weight, with backfill. One that finds
// no room has jobs paused that weigh less and are not protected. The first that still finds none is booked.
package fairshare

import (
	"cmp"
	"slices"
	"time"

	"dayahead/adapters/sim"
	"dayahead/model"
)

const (
	// refreshEvery is how often charges and weights are renewed, as in the planner's ticks.
	refreshEvery = 5 * 60
	// lead is how many times its victims' weight a waiting job must have, on top of the lead that running gives them.
	lead = 1.25
	// shortLimit is the longest time limit of a job that goes first.
	shortLimit = 15 * time.Minute
)

// Budgets gives the planner's view of the jobs as they are now.
type Budgets func() (model.Snapshot, error)

// Dispatcher is the policy. It implements sim.Dispatcher.
type Dispatcher struct {
	budgets    Budgets
	checkpoint int64
	err        error

	desk           sim.Desk
	now, refreshAt int64
	// seen is by id, from the last refresh.
	seen map[string]*model.Job
	jobs map[*sim.Ticket]*job
	// kept is what is booked for a large gang in this round.
	kept sim.Slot
}

type job struct {
	*sim.Ticket
	id     string
	short  bool
	weight float64
	// length is its time limit, and protected when it may first be paused, once it runs.
	length, protected int64
	// owed is when the jobs that were paused for it have stopped.
	owed int64
}

// New returns the policy.
func New(policy model.Policy, budgets Budgets) *Dispatcher {
	return &Dispatcher{budgets: budgets, checkpoint: max(1, int64(policy.Pause.Checkpoint.Hours()*3600)), jobs: map[*sim.Ticket]*job{}}
}

// Err returns the first failure to get the budgets. After one, no job is started.
func (f *Dispatcher) Err() error { return f.err }

// Dispatch implements sim.Dispatcher.
func (f *Dispatcher) Dispatch(d sim.Desk, changed []*sim.Ticket) {
	f.desk, f.now = d, d.Now()
	for _, t := range changed {
		if t.Phase == model.PhaseEnded {
			delete(f.jobs, t)
		} else if f.jobs[t] == nil {
			o := d.Observe(t)
			f.jobs[t] = &job{Ticket: t, id: o.ID.ID, short: o.Limit > 0 && o.Limit <= shortLimit, length: int64(cmp.Or(o.Limit, 365*24*time.Hour).Seconds())}
		}
	}
	fresh := f.now >= f.refreshAt && len(f.jobs) > 0
	if fresh {
		f.refresh()
	}
	if f.err == nil {
		f.round(fresh)
	}
}

func (f *Dispatcher) refresh() {
	f.refreshAt = f.now - f.now%refreshEvery + refreshEvery
	f.desk.Wake(f.refreshAt)
	var s model.Snapshot
	if s, f.err = f.budgets(); f.err != nil {
		return
	}
	f.seen = make(map[string]*model.Job, len(s.Jobs))
	for i := range s.Jobs {
		f.seen[s.Jobs[i].ID] = &s.Jobs[i]
	}
	for _, j := range f.jobs {
		if seen := f.seen[j.id]; seen != nil {
			// Classes do not count under budgets, so this is what the weight was before it made up for them.
			if j.weight = *seen.Weight * s.Policy.Classes[seen.Class].Value; seen.Running != nil {
				j.protected = max(0, seen.ProtectedUntil().Unix())
			}
		}
	}
}

// isLarge holds for a gang within its budget that needs a quarter of a pool. It goes before, and outweighs, all others.
func (f *Dispatcher) isLarge(j *job) bool {
	return j.Nodes > 1 && 4*j.Nodes >= len(j.Allowed[0].Nodes) && f.seen[j.id] != nil && f.seen[j.id].Charge == model.Charged
}

func (f *Dispatcher) rank(j *job) float64 {
	switch {
	case j.owed >= f.now:
		return 4
	case j.short:
		return 3
	case f.isLarge(j):
		return 2
	}
	return j.weight
}

// round has jobs paused only on fresh weights, or for a short job.
func (f *Dispatcher) round(fresh bool) {
	var queue []*job
	for _, j := range f.jobs {
		if j.Phase == model.PhaseWaiting {
			queue = append(queue, j)
		}
	}
	slices.SortFunc(queue, func(a, b *job) int { return cmp.Or(cmp.Compare(f.rank(b), f.rank(a)), a.Number-b.Number) })
	f.kept = sim.Slot{}
	for _, j := range queue {
		if slices.ContainsFunc(j.Allowed, func(p *sim.Pool) bool { return p.Rent == nil && f.desk.Start(j.Ticket, p, j.length) }) {
			j.protected = sim.Never // until the next refresh says otherwise
			continue
		}
		if ready, _ := f.desk.Ready(j.Ticket, j.Allowed[0]); j.owed < f.now && ready <= f.now+f.checkpoint && (fresh || j.short) {
			f.makeRoom(j)
		}
		// A large gang waits for the protection on its nodes to end, and no run may begin there that outlasts it.
		if j.owed >= f.now || f.kept.Nodes == nil && f.isLarge(j) {
			f.book(j)
		}
	}
}
