package scheduler

import (
	"slices"

	"dayahead/internal/scheduler/placement"
)

// SlurmRules are the settings of a Slurm. Times are in seconds.
type SlurmRules struct {
	// AgeWeight is added to the priority of a job that has waited MaxAge, and in proportion before.
	AgeWeight, MaxAge int64
	// FairShareWeight is added for the user who has used least. Accounts is the root of the tree, or nil.
	FairShareWeight int64
	Accounts        *Account
	// PriorityPeriod is how often the priorities are computed anew. PrioritizedAt is when that was last done before the
	// scheduler was made.
	PriorityPeriod, PrioritizedAt int64
	// QueueDepth is how many jobs that cannot start the main pass looks at. Zero means all.
	QueueDepth int

	// Backfill lets a job pass others if, going by the time limits, it delays no booked job. To book a waiting job is
	// to keep nodes for it from its earliest possible start. Interval is the time between two rounds of that.
	Backfill bool
	Interval int64
	// Depth is the most jobs that a round of backfill tries in each pool, and Booked the most that it books there.
	Depth, Booked int
	// Window is how far ahead a job may be booked. Zero means any time.
	Window int64
}

// Slurm starts jobs by priority and backfill, and preempts by classes of jobs.
type Slurm struct {
	runs
	// Rules may be changed between two calls.
	Rules SlurmRules

	pools int
	// queue has the waiting jobs, in their Order unless unsorted is set.
	queue    []*Job
	unsorted bool
	// prioritiesUntil is when the priorities must be computed anew.
	prioritiesUntil int64
	// backfillAt is when the next round of backfill is due, or Never. backfillRound counts those rounds.
	backfillAt    int64
	backfillRound int
}

// NewSlurm returns a scheduler with no jobs, for so many pools. The accounts must have their factors.
func NewSlurm(rules SlurmRules, pools int, l Listener) *Slurm {
	return &Slurm{
		runs: newRuns(l), Rules: rules, pools: pools, prioritiesUntil: rules.PrioritizedAt + rules.PriorityPeriod, backfillAt: placement.Never,
	}
}

// Prioritize computes a job's priority from its base priority, its age and its fair share.
func (s *Slurm) Prioritize(j *Job, now int64) {
	j.priority = j.BasePriority
	if maxAge := s.Rules.MaxAge; maxAge > 0 {
		j.priority += s.Rules.AgeWeight * min(max(0, now-j.QueuedAt), maxAge) / maxAge
	}
	if j.Account != nil {
		j.priority += int64(float64(s.Rules.FairShareWeight) * j.Account.factor)
	}
}

// SetPriority gives a job the base priority with which its priority is the given one now.
func (s *Slurm) SetPriority(j *Job, priority, now int64) {
	s.Prioritize(j, now)
	j.BasePriority += priority - j.priority
	j.priority = priority
}

// Adopt enters a job that already holds its nodes in a pool, and has since startedAt.
func (s *Slurm) Adopt(j *Job, p *placement.Pool, startedAt, now int64) { s.begin(j, p, startedAt, now) }

// Enqueue puts a job in the queue.
func (s *Slurm) Enqueue(j *Job, now int64) {
	j.isQueued = true
	j.ForgetBooking()
	s.Prioritize(j, now)
	i, _ := slices.BinarySearchFunc(s.queue, j, Order)
	s.queue = slices.Insert(s.queue, i, j)
}

// Withdraw takes a waiting job out of the queue.
func (s *Slurm) Withdraw(j *Job) {
	s.queue = slices.DeleteFunc(s.queue, func(other *Job) bool { return other == j })
}

// End frees a running job's nodes.
func (s *Slurm) End(j *Job, now int64) { s.end(j, now) }

// Reorder says that a waiting job's boost or reservation has changed.
func (s *Slurm) Reorder() { s.unsorted = true }

// Waiting returns the waiting jobs in the order in which the scheduler tries them.
func (s *Slurm) Waiting() []*Job { return slices.SortedFunc(slices.Values(s.queue), Order) }

// SetPace sets how often backfill runs and the priorities are computed.
func (s *Slurm) SetPace(interval, priorityPeriod int64) {
	s.Rules.Interval, s.Rules.PriorityPeriod = interval, priorityPeriod
}

// NextPass returns when Schedule must be called even if nothing happens, or Never.
func (s *Slurm) NextPass() int64 { return s.backfillAt }

// Schedule starts jobs. changed says that something has happened since the last call. Jobs then start from the head of
// the queue at once, and a round of backfill follows at the next multiple of the interval.
func (s *Slurm) Schedule(now int64, changed bool) {
	s.now = now
	if changed {
		s.sortQueue()
		s.startInOrder()
		if s.Rules.Backfill && s.backfillAt == placement.Never && len(s.queue) > 0 {
			s.backfillAt = roundUp(now, s.Rules.Interval)
		}
	}
	if s.backfillAt <= now {
		s.backfillAt = placement.Never
		s.backfill()
	}
}

// roundUp returns the first multiple of an interval that is not before a time.
func roundUp(at, interval int64) int64 {
	interval = max(1, interval)
	return (at + interval - 1) / interval * interval
}

// sortQueue updates the priorities if that is due and can change them, and sorts the queue if it needs that.
func (s *Slurm) sortQueue() {
	rules := &s.Rules
	if s.now >= s.prioritiesUntil && (rules.AgeWeight != 0 || rules.Accounts != nil) {
		s.prioritiesUntil = rules.PrioritizedAt + roundUp(s.now+1-rules.PrioritizedAt, rules.PriorityPeriod)
		s.unsorted = true
		if rules.Accounts != nil {
			rules.Accounts.UpdateFactors(s.now)
		}
		for _, j := range s.queue {
			s.Prioritize(j, s.now)
		}
	}
	if s.unsorted {
		slices.SortFunc(s.queue, Order)
		s.unsorted = false
	}
}

// startInOrder starts jobs from the head of the queue, as Slurm's main scheduler does. A job that does not fit closes
// its pools to the jobs behind it, unless it has a reservation of its own or waits at a limit.
func (s *Slurm) startInOrder() {
	s.Timeline.NewRound(s.now)
	closed := make([]bool, s.pools)
	open, seen, passedOver := s.pools, 0, 0
	for ; seen < len(s.queue) && open > 0 && (s.Rules.QueueDepth == 0 || passedOver < s.Rules.QueueDepth); seen++ {
		j := s.queue[seen]
		atLimit := j.FullLimit() != nil
		for _, p := range j.poolsInOrder() {
			if !atLimit && !closed[p.Index] && j.mayStart(p, s.now) && s.tryStart(j, p) {
				break
			}
		}
		if j.Runs() {
			continue
		}
		passedOver++
		for _, p := range j.Pools {
			if !atLimit && j.Reservation == nil && !closed[p.Index] && j.mayStart(p, s.now) {
				closed[p.Index] = true
				open--
			}
		}
	}
	s.queue = withoutStarted(s.queue, seen)
}

// withoutStarted drops the jobs that have started from the first n of a queue. It moves only those n.
func withoutStarted(queue []*Job, n int) []*Job {
	first := n
	for _, j := range slices.Backward(queue[:n]) {
		if j.isQueued {
			first--
			queue[first] = j
		}
	}
	return queue[first:]
}

// poolsInOrder returns the job's pools, with that of its reservation first.
func (j *Job) poolsInOrder() []*placement.Pool {
	if j.Reservation == nil {
		return j.Pools
	}
	i := slices.Index(j.Pools, j.Reservation.Nodes[0].Pool)
	// The job is not tried in the reservation's pool, or that is first already.
	if i <= 0 {
		return j.Pools
	}
	return slices.Concat(j.Pools[i:i+1], j.Pools[:i], j.Pools[i+1:])
}

// fit returns nodes of a pool on which a job can run for its whole time limit, or nil. They are free if that is
// possible, and otherwise hold jobs that this one may preempt.
func (s *Slurm) fit(j *Job, p *placement.Pool) []*placement.Node {
	if nodes := s.Timeline.FitNow(&j.Gang, p, j.lengthIn(p)); nodes != nil {
		return nodes
	}
	return s.Timeline.FitByPreempting(&j.Gang, p, j.lengthIn(p))
}

// tryStart starts a job in a pool if it fits there, and reports whether it did.
func (s *Slurm) tryStart(j *Job, p *placement.Pool) bool {
	nodes := s.fit(j, p)
	if nodes == nil {
		return false
	}
	if j.Preempts != 0 {
		order := func(a, b *placement.Gang) int { return victimOrder(s.running[a.Owner], s.running[b.Owner]) }
		s.Timeline.MakeRoom(&j.Gang, nodes, order, func(g *placement.Gang) {
			victim := s.running[g.Owner]
			s.end(victim, s.now)
			s.listener.Preempted(victim, j)
		})
	}
	s.start(j, p, nodes)
	return true
}
