package gain

import (
	"cmp"
	"slices"
	"time"

	"dayahead/model"
)

// outcome is how one play goes for one job. A play simulates the queue on the forecasts. Times of type int are slots.
type outcome struct {
	// cost is the job's part of a plan's cost, without the price of changing the plan.
	cost float64
	// end is zero for a job that does not start before the horizon.
	end time.Time
}

// schedulerOrder sorts jobs as they get GPUs: running jobs, then those with a reservation, then the queue by tier and by
// priority with its boost. Ties go by submission.
func schedulerOrder(a, b job) int {
	x, y := a.precedence(), b.precedence()
	return cmp.Or(
		cmp.Compare(y.group, x.group),
		cmp.Compare(y.tier, x.tier),
		cmp.Compare(y.priority, x.priority),
		a.Submitted.Compare(b.Submitted),
	)
}

// precedence is a job's key in schedulerOrder. In each field, more is sooner.
type precedence struct {
	group, tier int
	priority    int64
}

func (j job) precedence() precedence {
	const queued, reserved, running = 0, 1, 2
	if j.Running != nil {
		return precedence{group: running}
	}
	o := j.steered.Observed
	if o.Steering.Reservation != nil {
		return precedence{group: reserved}
	}
	return precedence{group: queued, tier: o.Tier, priority: o.Priority + o.Steering.Boost}
}

// play returns an outcome for each of the estimator's jobs. moved are the jobs of the move that is being weighed.
// They follow the plan, and get their GPUs first, in the order given. Then each other waiting job takes the first room that is left.
func (e *Estimator) play(moved []*model.Job) []outcome {
	free := e.unblocked.clone()
	entries := make([]model.Entry, len(e.jobs))
	var first, queue []int // indexes into e.jobs
	for i, j := range e.jobs {
		isMoved := slices.Contains(moved, j.Job)
		if j.Running != nil {
			entries[i].Pause = e.continueRun(free, j, isMoved)
		}
		if isMoved {
			first = append(first, i)
		} else if j.Running == nil {
			queue = append(queue, i)
		}
	}
	slices.SortFunc(first, func(a, b int) int { return slices.Index(moved, e.jobs[a].Job) - slices.Index(moved, e.jobs[b].Job) })
	for _, i := range first {
		e.startRun(free, e.jobs[i], &entries[i], true) // The job follows the plan.
	}
	for _, i := range queue {
		e.startRun(free, e.jobs[i], &entries[i], false)
	}
	outcomes := make([]outcome, len(e.jobs))
	for i, j := range e.jobs {
		// Pricing cannot fail: an entry has only the plan's own pause, and a start on a slot inside the horizon.
		terms, end, _ := e.problem.PriceEntry(j.Job, entries[i])
		outcomes[i] = outcome{cost: terms.Total() - terms.Churn, end: end}
	}
	return outcomes
}

// continueRun takes a running job's GPUs until its forecast end or its expected preemption. If the job follows the plan
// and the plan pauses it, it takes them until the checkpoint is written, and returns the time of the pause.
func (e *Estimator) continueRun(free pools, j job, followsPlan bool) (pause time.Time) {
	p := free[j.Running.Pool]
	until := e.grid.CountHours(j.Work.Hours() / p.speed)
	if j.Preempted != nil {
		until = e.grid.AtOrAfter(j.Preempted.At)
	}
	if followsPlan && !j.steered.Entry.Pause.IsZero() {
		pause = j.steered.Entry.Pause
		until = e.grid.AtOrAfter(pause.Add(time.Duration(e.snapshot.Policy.Pause.Checkpoint)))
	}
	for _, node := range j.Running.Nodes {
		p.take(0, max(1, until), p.amounts(1, j.TakesIn(p.Name), j.HeldOn(node))) // Slot 0 is now.
	}
	return pause
}

// startRun gives a job the first room in its home pools, takes the GPUs, and writes the start into entry. A job that follows
// the plan, or has a reservation or a placement already, gets the first room in its planned pool from its planned start on.
func (e *Estimator) startRun(free pools, j job, entry *model.Entry, followsPlan bool) {
	observed, planned := j.steered.Observed, j.steered.Entry
	allowedPools := j.steered.Home
	notBefore := j.NotBefore
	if followsPlan || observed.Steering.Reservation != nil || observed.Steering.Pools != nil {
		allowedPools = []string{planned.Pool}
		notBefore = planned.Start
	} else if len(observed.After) > 0 {
		notBefore = planned.Start // The plan knows when the jobs that this one depends on will have ended.
	}
	restart := 0
	if j.Running != nil || j.Resuming {
		restart = e.grid.Count(e.snapshot.Policy.Pause.Restart)
	}
	earliest := e.grid.AtOrAfter(notBefore)
	var start, end int
	found := false
	for _, name := range allowedPools {
		p := free[name]
		if p == nil {
			continue
		}
		length := restart + max(1, e.grid.CountHours(j.Work.Hours()/p.speed))
		if at, ok := p.firstFit(earliest, length, p.neededBy(j.Job)); ok && (!found || at < start) {
			found = true
			start, end = at, at+length
			entry.Pool = name
		}
	}
	if found {
		p := free[entry.Pool]
		p.take(start, end, p.neededBy(j.Job))
		entry.Start = e.grid.Time(start)
	}
}
