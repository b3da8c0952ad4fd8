package scheduler

import (
	"cmp"
	"math"
	"slices"

	"dayahead/internal/scheduler/placement"
)

// KueueRules are the settings of a Kueue that are not in its quotas.
type KueueRules struct {
	// InFlavor says, by flavor and then by the index of a pool, whether the flavor has the pool's nodes.
	InFlavor [][]bool
	// SamplingInterval is how often Kueue measures usage. An admission is charged at once for so many seconds.
	SamplingInterval float64
	// EvictionTime is how many seconds a preempted job keeps its quota and its nodes. It must be positive.
	EvictionTime int64
	// Depth is how many jobs of a line that cannot start are tried after an event. All are tried once in Interval seconds.
	// Kueue always tries all, so this only bounds the work for a long queue.
	Depth    int
	Interval int64
}

// Kueue admits jobs as far as their ClusterQueues' quotas and the nodes allow, and preempts by the queues' policies. It
// does not backfill: no nodes are kept for a job that does not fit.
type Kueue struct {
	runs
	Rules KueueRules

	lines []*line
	// fullPassAt is when all jobs are next tried, or Never if the last pass tried them all.
	fullPassAt int64
	// refused has the demands that could not be met in this pass.
	refused map[demand]bool
	// evictions are those under way, the oldest first. passIsDue says that some have just ended.
	evictions []eviction
	passIsDue bool
	// overtaken has the jobs whose victims have left for a second time or more.
	overtaken []*Job
}

// line is the waiting jobs of one ClusterQueue, or under fair sharing those of one account in it.
type line struct {
	queue   *Quota
	account *Account
	// jobs are in their Order. next is the index of the first that this pass has yet to try, and passedOver counts
	// those before it that still wait.
	jobs             []*Job
	next, passedOver int
}

func (l *line) hasNext(depth int) bool { return l.next < len(l.jobs) && l.passedOver < depth }

// demand is all of a job that decides whether it can be admitted.
type demand struct {
	queue *Quota
	nodes int
	placement.Shape
	needs    placement.Resources
	allowed  *placement.NodeSet
	priority int64
}

func demandOf(j *Job) demand {
	return demand{j.Queue, j.Nodes, j.Shape, j.Needs, j.Allowed, j.priority + j.Boost}
}

// isRefused reports whether this pass has already refused a job with the same demand.
func (k *Kueue) isRefused(j *Job) bool { return j.Reservation == nil && k.refused[demandOf(j)] }

// NewKueue returns a scheduler with no jobs.
func NewKueue(rules KueueRules, l Listener) *Kueue {
	return &Kueue{runs: newRuns(l), Rules: rules, fullPassAt: placement.Never, refused: map[demand]bool{}}
}

// SetPriority gives a job its priority, which on Kueue never changes.
func (k *Kueue) SetPriority(j *Job, priority, _ int64) {
	j.BasePriority, j.priority = priority, priority
}

// SetPace sets how often all jobs are tried.
func (k *Kueue) SetPace(interval, _ int64) { k.Rules.Interval = interval }

// Adopt enters a job that already holds its nodes in a pool, and has since startedAt.
func (k *Kueue) Adopt(j *Job, p *placement.Pool, startedAt, now int64) {
	k.begin(j, p, startedAt, now)
	j.flavor = noFlavor
	if i := slices.IndexFunc(j.Queue.Flavors, func(flavor int) bool { return k.Rules.InFlavor[flavor][p.Index] }); i >= 0 {
		j.flavor = j.Queue.Flavors[i]
	}
	j.countQuota(1)
}

// noFlavor is the flavor of a job that runs on nodes for which its queue has no quota.
const noFlavor = -1

// countQuota adds a running job to its queue's use of quota, or with a sign of -1 takes it off.
func (j *Job) countQuota(sign int) {
	if j.flavor != noFlavor {
		j.Queue.Amounts[j.flavor].Used += sign * j.gpus
	}
}

// Enqueue puts a job in the queue.
func (k *Kueue) Enqueue(j *Job, _ int64) {
	j.isQueued = true
	var account *Account
	if j.Queue.ByUsage {
		account = j.Account
	}
	i := slices.IndexFunc(k.lines, func(l *line) bool { return l.queue == j.Queue && l.account == account })
	if i < 0 {
		i = len(k.lines)
		k.lines = append(k.lines, &line{queue: j.Queue, account: account})
	}
	at, _ := slices.BinarySearchFunc(k.lines[i].jobs, j, Order)
	k.lines[i].jobs = slices.Insert(k.lines[i].jobs, at, j)
}

// End frees a running job's nodes and quota.
func (k *Kueue) End(j *Job, now int64) {
	if j.Runs() {
		j.countQuota(-1)
	}
	k.evictions = slices.DeleteFunc(k.evictions, func(e eviction) bool { return e.victim == j })
	k.end(j, now)
}

// Waiting returns the waiting jobs in the order in which the scheduler would try them now.
func (k *Kueue) Waiting() []*Job {
	var jobs []*Job
	for _, l := range k.lines {
		jobs = append(jobs, l.jobs...)
	}
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Or(cmp.Compare(a.load(), b.load()), Order(a, b)) })
	return jobs
}

// load returns the usage by which a job's place in its queue goes, or zero if the queue has no fair sharing.
func (j *Job) load() float64 {
	if !j.Queue.ByUsage || j.Account == nil {
		return 0
	}
	return j.Account.Usage / j.Account.Shares
}

// NextPass returns when Schedule must be called even if nothing happens, or Never.
func (k *Kueue) NextPass() int64 {
	switch {
	case k.passIsDue:
		return k.now
	case len(k.evictions) > 0:
		return min(k.fullPassAt, k.evictions[0].until)
	}
	return k.fullPassAt
}

// Schedule admits jobs, one at a time and the most entitled first, until none that is left can be admitted. changed says
// that something has happened since the last call.
func (k *Kueue) Schedule(now int64, changed bool) {
	k.now = now
	// The victims are back in the queue before the next pass, and may there go ahead of the job that preempted them.
	changed = changed || k.passIsDue
	if k.passIsDue = k.endEvictions(); k.passIsDue {
		return
	}
	depth := k.Rules.Depth
	if k.fullPassAt <= now {
		k.fullPassAt, depth = placement.Never, math.MaxInt
	} else if !changed {
		return
	}
	k.Timeline.NewRound(now)
	clear(k.refused)
	k.admitOvertaken()
	for _, l := range k.lines {
		l.next, l.passedOver = 0, 0
		if l.account != nil {
			l.account.charge(0, now)
		}
	}
	blocked := map[*Quota]bool{}
	for l := k.firstLine(depth, blocked); l != nil; l = k.firstLine(depth, blocked) {
		j := l.jobs[l.next]
		l.next++
		isHeld := j.NotBefore > now
		if isHeld || !k.tryAdmit(j) {
			l.passedOver++
			// A job that waits for its victims stays at the head of its ClusterQueue.
			blocked[l.queue] = !isHeld && (l.queue.StrictFIFO || j.victims > 0)
		}
	}
	for _, l := range k.lines {
		if l.passedOver >= depth && k.fullPassAt == placement.Never {
			k.fullPassAt = roundUp(now+1, k.Rules.Interval)
		}
		l.jobs = withoutStarted(l.jobs, l.next)
	}
}

// firstLine returns the line whose next job Kueue tries first, or nil if none is left to try. Within a ClusterQueue that
// is the account with the least usage. Between queues, a job that need not borrow goes first.
func (k *Kueue) firstLine(depth int, blocked map[*Quota]bool) (first *line) {
	k.Timeline.Effort += len(k.lines)
	var firstJob *Job
	for _, l := range k.lines {
		if blocked[l.queue] {
			continue
		}
		// A job that is like one that was refused needs no turn, unless it holds up its queue.
		for l.hasNext(depth) && !l.queue.StrictFIFO && k.isRefused(l.jobs[l.next]) {
			l.jobs[l.next].victims = 0
			l.next++
			l.passedOver++
		}
		if !l.hasNext(depth) {
			continue
		}
		if j := l.jobs[l.next]; first == nil || admissionOrder(j, firstJob) < 0 {
			first, firstJob = l, j
		}
	}
	return first
}

func admissionOrder(a, b *Job) int {
	if a.Queue == b.Queue {
		return cmp.Or(cmp.Compare(a.load(), b.load()), Order(a, b))
	}
	if x, y := a.mustBorrow(), b.mustBorrow(); x != y {
		if y {
			return -1
		}
		return 1
	}
	return Order(a, b)
}

// mustBorrow reports whether a job fits its queue's nominal quota in no flavor.
func (j *Job) mustBorrow() bool {
	return !slices.ContainsFunc(j.Queue.Flavors, func(flavor int) bool { return !j.Queue.borrows(flavor, j.GPUs()) })
}

// tryAdmit admits a job in the first flavor that has quota and nodes for it, and reports whether it did. If there is none,
// it evicts other jobs from the first flavor in which that makes room.
func (k *Kueue) tryAdmit(j *Job) bool {
	j.victims = 0
	if j.FullLimit() != nil || k.isRefused(j) || k.waitsForOvertaken(j) {
		return false
	}
	for _, flavor := range j.Queue.Flavors {
		if p, nodes := k.fit(j, flavor); nodes != nil {
			k.admit(j, flavor, p, nodes)
			return true
		}
	}
	for _, flavor := range j.Queue.Flavors {
		if victims := k.victimsOf(j, flavor); len(victims) > 0 {
			k.evict(victims, j)
			return false
		}
	}
	k.refused[demandOf(j)] = true
	return false
}

// fit returns nodes of a flavor for a job, or nil if the job lacks quota or room there.
func (k *Kueue) fit(j *Job, flavor int) (*placement.Pool, []*placement.Node) {
	if j.Queue.Available(flavor) < j.GPUs() {
		return nil, nil
	}
	for _, p := range j.poolsInOrder() {
		if !k.Rules.InFlavor[flavor][p.Index] || !j.mayStart(p, k.now) {
			continue
		}
		if nodes := k.Timeline.FitNow(&j.Gang, p, j.lengthIn(p)); nodes != nil {
			return p, nodes
		}
	}
	return nil, nil
}

func (k *Kueue) admit(j *Job, flavor int, p *placement.Pool, nodes []*placement.Node) {
	k.start(j, p, nodes)
	j.flavor = flavor
	j.countQuota(1)
	// This is Kueue's entry penalty. Without it, one account would get all the GPUs that come free at one moment.
	if a := j.Account; a != nil {
		a.Usage += j.Charge * (1 - math.Exp2(-k.Rules.SamplingInterval/a.HalfLife))
	}
}
