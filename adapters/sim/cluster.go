package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/internal/events"
	"dayahead/internal/scheduler"
	"dayahead/internal/scheduler/placement"
	"dayahead/model"
)

// Name is the name of the simulated cluster in a State and a JobID.
const Name = "sim"

// Options say who decides where jobs run. The zero value is the cluster's own scheduler.
type Options struct {
	// RentRule has the scheduler rent without a plan. A job that may rent is then tried in the cloud too, once it
	// has waited an hour or would otherwise miss its deadline.
	RentRule bool
	// SpillOver has the scheduler offer a waiting job that may run elsewhere to another site that has room for it.
	SpillOver bool
	// Prioritizer adds to the priorities of the waiting jobs. It may be nil.
	Prioritizer Prioritizer
	// Dispatcher takes the scheduler's place.
	Dispatcher Dispatcher
}

// Cluster is a running simulation. It is not safe for concurrent use.
//
// Each job has three forms: a [Job] is the scenario's input, a [Ticket] its live state here, and a [Fate] its entry in
// the log.
type Cluster struct {
	scenario *Scenario
	options  Options

	// now is the simulated time, in Unix seconds.
	now    int64
	events events.Queue

	// pools are in the order in which a job tries them.
	pools        []*Pool
	nodes        map[string]*Node
	nodesByIndex []*Node
	// sites has each site's index in the scenario, by name. links go by that index.
	sites      map[string]int
	datasets   map[string]*dataset
	links      []link
	partitions map[string]*partition

	// future has the jobs that are yet to be submitted, in order. tickets has all the others, by id.
	future  []*Ticket
	tickets map[string]*Ticket
	// byNumber has all jobs, in order of submission.
	byNumber []*Ticket
	// active has the jobs that have not ended, in order of submission. Ended jobs are removed from it only now and
	// then.
	active []*Ticket
	// ended has the jobs that have run to their end, in order of that end.
	ended []*Ticket
	// changed has the jobs whose change of phase the dispatcher has yet to be told of.
	changed []*Ticket
	// waiting counts the jobs in the queue, holdingNodes those that run or are being paused, and withdrawn those that
	// their owners gave up.
	waiting, holdingNodes int
	withdrawn             int
	// headroom is the reservation that keeps nodes free for short jobs, or nil.
	headroom *reservation

	// needsScheduling says that something has happened since the scheduler last ran.
	needsScheduling bool
	// siteRulesAreDue says that a call of renewSiteRules is scheduled.
	siteRulesAreDue bool

	scheduler *scheduler.Slurm
	// readCache has the parts of a State that seldom change.
	readCache readCache
	log       Log
}

// New returns a cluster whose clock stands at the second before the scenario's first submission.
func New(s *Scenario, o Options) (*Cluster, error) {
	if len(s.Jobs) == 0 {
		return nil, errors.New("there are no jobs to simulate")
	}
	first, last := s.Span()
	if first.Unix() < 0 {
		return nil, fmt.Errorf("a job was submitted at %s; times before 1970 cannot be simulated", first.Format(time.RFC3339))
	}
	if last.After(first.AddDate(maxYears, 0, 0)) {
		return nil, fmt.Errorf("the submissions go from %s to %s, which is more than %d years; correct the date that is wrong",
			first.Format(time.DateOnly), last.Format(time.DateOnly), maxYears)
	}
	fleet := model.Snapshot{Version: model.Version, Now: first, Policy: s.Policy, GPUTypes: s.GPUTypes, Sites: s.Sites}
	if err := fleet.Validate(); err != nil {
		return nil, fmt.Errorf("the simulated fleet: %w", err)
	}
	c := &Cluster{
		scenario: s, options: o, now: first.Unix() - 1, log: Log{NodeGPUs: map[string]int{}},
		nodes: map[string]*Node{}, sites: map[string]int{}, datasets: map[string]*dataset{},
		tickets: map[string]*Ticket{}, partitions: map[string]*partition{}, links: make([]link, len(s.Sites)),
	}
	if err := c.buildFleet(); err != nil {
		return nil, err
	}
	if err := c.buildPartitions(); err != nil {
		return nil, err
	}
	if err := c.loadDatasets(); err != nil {
		return nil, err
	}
	if err := c.loadJobs(); err != nil {
		return nil, err
	}
	c.scheduler = c.newScheduler()
	c.scheduleFaults()
	return c, nil
}

// loadJobs checks the scenario's jobs and enters them in the log. Those that can run on the fleet go to c.future, in
// order of submission.
func (c *Cluster) loadJobs() error {
	jobs := make([]*Job, len(c.scenario.Jobs))
	for i := range jobs {
		jobs[i] = &c.scenario.Jobs[i]
	}
	slices.SortStableFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.Submitted.Unix(), b.Submitted.Unix()) })
	ids := make(map[string]bool, len(jobs))
	for i, job := range jobs {
		if ids[job.ID] {
			return fmt.Errorf("job %s: two jobs have this id; give each its own", job.ID)
		}
		ids[job.ID] = true
		if _, ok := c.scenario.Policy.Classes[job.Class]; !ok {
			return fmt.Errorf("job %s: the policy has no class %q", job.ID, job.Class)
		}
		if job.Data != "" && c.datasets[job.Data] == nil {
			return fmt.Errorf("job %s: the scenario has no dataset %q", job.ID, job.Data)
		}
		t, objection := c.newTicket(job)
		t.Number = i // its index in the log's jobs
		t.queued.Owner = i
		c.setPreemption(t)
		t.queued.MayStartIn = func(p *placement.Pool) bool { return c.mayStart(t, c.pools[p.Index]) }
		c.byNumber = append(c.byNumber, t)
		// Gang is the number of GPUs that the job would hold. An objection is the reason why it can never run.
		c.log.Jobs = append(c.log.Jobs, Fate{Job: job, Gang: t.GPUs(), Objection: objection})
		if objection == "" {
			c.future = append(c.future, t)
		}
	}
	return nil
}

// submit puts a new job in the queue.
func (c *Cluster) submit(t *Ticket) {
	c.tickets[t.job.ID] = t
	// Clear out the ended jobs once they outnumber the others.
	if len(c.active) > 2*(c.waiting+c.holdingNodes) {
		c.active = slices.DeleteFunc(c.active, func(t *Ticket) bool { return t.Phase == model.PhaseEnded })
	}
	c.active = append(c.active, t)
	c.enqueue(t)
}

// Census counts the jobs by how far they have come, apart from those that can never run. Done includes the withdrawn
// jobs.
type Census struct {
	Future, Waiting, Running, Done int
	// Runs counts all starts so far.
	Runs int
	// NextSubmission is the zero time once all jobs have been submitted.
	NextSubmission time.Time
}

// Left returns how many jobs are not done.
func (n Census) Left() int { return n.Future + n.Waiting + n.Running }

// Census is for whoever runs the simulation. It tells of future jobs, so no scheduler or planner may see it.
func (c *Cluster) Census() Census {
	n := Census{
		Future: len(c.future), Waiting: c.waiting, Running: c.holdingNodes, Done: len(c.ended) + c.withdrawn,
		Runs: len(c.log.Runs),
	}
	if n.Future > 0 {
		n.NextSubmission = timeOf(c.future[0].submitted)
	}
	return n
}

// Stop ends the simulation. The log then shows each unfinished run as Lost, and each job that was submitted but
// has not ended as Stuck.
func (c *Cluster) Stop() {
	c.log.Stopped = timeOf(c.now)
	for _, t := range c.active {
		if t.Phase == model.PhaseRunning || t.Phase == model.PhaseStopping {
			c.killRun(t)
		}
		c.log.Jobs[t.Number].Stuck = t.Phase != model.PhaseEnded
	}
}
