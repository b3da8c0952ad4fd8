// Package gain says what one move is worth by itself.
//
// The plan's own cost cannot, since it counts on all its moves. So the queue is played out twice, as a
// scheduler would run it on the forecasts: once as it stands, and once with the move. Both are priced
// as a plan is. GPUs are counted by pool, so nodes and racks play no part.
package gain

import (
	"cmp"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/steer"
)

// Scale weighs the moves of one view.
type Scale struct {
	view    steer.View
	problem *model.Problem
	// jobs are all of the snapshot: those that run or are already steered, and then the queue in its order.
	jobs []job
	// free is what blocks leave of each pool.
	free pools
	// before is by job, without any move.
	before []fate
}

type job struct {
	*model.Job
	// seen is nil for a job of a cluster that is not steered.
	seen *steer.Job
}

type fate struct {
	cost float64
	end  time.Time
}

// Loss is what a move costs another job.
type Loss struct {
	Job   *model.Job
	Cost  float64
	Delay time.Duration
}

// New plays the queue out as it stands.
func New(v steer.View) (*Scale, error) {
	problem, err := model.NewProblem(*v.Snapshot)
	if err != nil {
		return nil, err
	}
	s := &Scale{view: v, problem: problem, free: newPools(v.Snapshot)}
	seen := map[*model.Job]*steer.Job{}
	for i := range v.Jobs {
		seen[v.Jobs[i].Planned] = &v.Jobs[i]
	}
	for i := range v.Snapshot.Jobs {
		if j := &v.Snapshot.Jobs[i]; seen[j] != nil || j.Running != nil {
			s.jobs = append(s.jobs, job{j, seen[j]})
		}
	}
	slices.SortStableFunc(s.jobs, func(a, b job) int {
		x, y := a.standing(), b.standing()
		return cmp.Or(slices.Compare(y[:], x[:]), a.Submitted.Compare(b.Submitted))
	})
	s.before = s.play(nil)
	return s, nil
}

// standing is higher for a job that goes first.
func (j job) standing() [3]int64 {
	switch {
	case j.Running != nil:
		return [3]int64{2}
	case j.seen.Observed.Steering.Reservation != nil:
		return [3]int64{1}
	}
	o := j.seen.Observed
	return [3]int64{0, int64(o.Tier), o.Priority + o.Steering.Boost}
}

// Verdict is what a move does to all jobs.
type Verdict struct {
	// Gain is how much less they cost.
	Gain float64
	// Winner gains most. It is nil if none does.
	Winner *model.Job
	// Losses has the greatest first.
	Losses []Loss
}

// Weigh lets some jobs follow the plan.
func (s *Scale) Weigh(moved ...*model.Job) (v Verdict) {
	most := 0.0
	for i, after := range s.play(moved) {
		before := s.before[i]
		loss := Loss{Job: s.jobs[i].Job, Cost: after.cost - before.cost}
		if v.Gain -= loss.Cost; -loss.Cost > most {
			v.Winner, most = loss.Job, -loss.Cost
		}
		if !before.end.IsZero() && after.end.After(before.end) {
			loss.Delay = after.end.Sub(before.end)
		}
		if loss.Cost > 0 {
			v.Losses = append(v.Losses, loss)
		}
	}
	slices.SortStableFunc(v.Losses, func(a, b Loss) int { return cmp.Compare(b.Cost, a.Cost) })
	return v
}

// play lets the moved jobs, in their order, go before the queue and follow the plan.
func (s *Scale) play(moved []*model.Job) []fate {
	free, entries := s.free.clone(), make([]model.Entry, len(s.jobs))
	var first, queue []int
	for i, j := range s.jobs {
		isMoved := slices.Contains(moved, j.Job)
		if j.Running != nil {
			entries[i].Pause = s.hold(free, j, isMoved)
		}
		if isMoved {
			first = append(first, i)
		} else if j.Running == nil {
			queue = append(queue, i)
		}
	}
	slices.SortFunc(first, func(a, b int) int { return slices.Index(moved, s.jobs[a].Job) - slices.Index(moved, s.jobs[b].Job) })
	for k, i := range append(first, queue...) {
		s.start(free, s.jobs[i], &entries[i], k < len(first))
	}
	fates := make([]fate, len(s.jobs))
	for i, j := range s.jobs {
		// An entry is the plan's own pause, or a start on a slot of the horizon, and so has a price.
		terms, end, _ := s.problem.PriceEntry(j.Job, entries[i])
		fates[i] = fate{terms.Total() - terms.Churn, end}
	}
	return fates
}

// hold takes a running job's GPUs, and returns when it is paused, if it is.
func (s *Scale) hold(free pools, j job, moved bool) (pause time.Time) {
	snapshot, p := s.view.Snapshot, free[j.Running.Pool]
	until := s.slots(j.Work.Hours() / p.speed)
	if j.Preempted != nil {
		until = s.slots(j.Preempted.At.Sub(snapshot.Now).Hours())
	}
	if moved && !j.seen.Entry.Pause.IsZero() {
		pause = j.seen.Entry.Pause
		until = s.slots(pause.Sub(snapshot.Now).Hours() + snapshot.Policy.Pause.Checkpoint.Hours())
	}
	p.take(0, max(1, until), j.Nodes*j.TakesIn(j.Running.Pool))
	return pause
}

// start gives a job the first room that it finds: where the plan has it, or else where its scheduler looks.
func (s *Scale) start(free pools, j job, e *model.Entry, planned bool) {
	snapshot, o := s.view.Snapshot, j.seen.Observed
	open, from, work, restart := j.seen.Home, j.NotBefore, j.Work.Hours(), 0
	if planned || o.Steering.Reservation != nil || o.Steering.Pools != nil {
		open, from = []string{j.seen.Entry.Pool}, j.seen.Entry.Start
	} else if len(o.After) > 0 {
		from = j.seen.Entry.Start
	}
	if j.Running != nil || j.Resuming {
		restart = s.slots(snapshot.Policy.Pause.Restart.Hours())
	}
	earliest, best, length := s.slots(from.Sub(snapshot.Now).Hours()), -1, 0
	for _, name := range open {
		p := free[name]
		if p == nil {
			continue
		}
		takes := restart + max(1, s.slots(work/p.speed))
		if at := p.room(earliest, takes, j.Nodes*j.TakesIn(name)); at >= 0 && (best < 0 || at < best) {
			best, length, e.Pool = at, takes, name
		}
	}
	if best >= 0 {
		free[e.Pool].take(best, best+length, j.Nodes*j.TakesIn(e.Pool))
		e.Start = snapshot.Now.Add(time.Duration(best) * time.Duration(snapshot.Policy.Slot))
	}
}

func (s *Scale) slots(hours float64) int { return slotsOf(s.view.Snapshot, hours) }
