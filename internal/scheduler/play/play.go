package play

import (
	"cmp"
	"math"

	"dayahead/internal/events"
	"dayahead/internal/scheduler"
	"dayahead/internal/scheduler/placement"
	"dayahead/model"
)

// Future is one way in which things may go.
type Future struct {
	// Work has the work that each job has left, as seconds at speed 1. A job whose work is [ToItsLimit] runs until its
	// time limit, or for ever if it has none.
	Work []float64
	// NextArrival returns the jobs that are yet to be submitted, one after the other. It may be nil.
	NextArrival func() (Arrival, bool)
	// Watched says of each job whether the play must go on until the job has started. A running job is watched until its
	// run ends. Nil watches all jobs that are to start.
	Watched []bool
	// Until ends the play in any case.
	Until int64
	// WithNodes asks for the nodes of each start.
	WithNodes bool
}

// ToItsLimit is more work than any job can do.
var ToItsLimit = math.Inf(1)

// Arrival is a job that is submitted during a play. It is like a past job, whose priority does not include its age.
type Arrival struct {
	Like *model.Observed
	At   int64
	Work float64
}

// Fate is what becomes of a job in one play. Each time is Never if the play does not have it.
type Fate struct {
	// Start is the job's next start, in Pool and on Nodes. End is when that run ends, or else the present one.
	Start, End int64
	Pool       string
	Nodes      []string
	// Preempted is when the scheduler takes the nodes of the job's present run.
	Preempted int64
}

// playing is one play under way.
type playing struct {
	*Cluster
	machines machines
	rules    rules
	policy   policy
	timeline *placement.Timeline

	future Future
	clock  int64
	events events.Queue
	// jobs has the cluster's jobs in their order, and then the arrivals so far.
	jobs []*job
	// watched counts the jobs that keep the play going.
	watched int
	// kinds has, for the arrivals to go by, one of the cluster's jobs of each QOS and set of queues.
	kinds map[kind]*job
}

// Play returns the fate of each job in one future. cutShort says that the play was ended before its time, since it had
// taken too much work. That takes some tens of thousands of waiting jobs.
func (c *Cluster) Play(jobs []Job, future Future) (fates []Fate, cutShort bool) {
	p := c.begin(jobs, future)
	for changed := true; ; changed = p.events.RunUntil(p.clock) > 0 {
		p.setPace()
		p.policy.Schedule(p.clock, changed)
		p.clock = min(p.events.Next(), p.policy.NextPass())
		if p.watched == 0 || p.clock > future.Until {
			break
		}
		if cutShort = p.timeline.Effort > mostEffort; cutShort {
			break
		}
	}
	fates = make([]Fate, len(jobs))
	for i := range fates {
		fates[i] = p.jobs[i].fate
	}
	return fates, cutShort
}

// begin sets up a play at the time of the state.
func (c *Cluster) begin(jobs []Job, future Future) *playing {
	p := &playing{Cluster: c, machines: newMachines(c), rules: rules{Cluster: c}, future: future, clock: c.now, kinds: map[kind]*job{}}
	p.policy, p.timeline = p.rules.newPolicy(jobs, p)
	p.addJobs(jobs)
	p.machines.closeBlocked(p.wake)
	p.machines.holdBlocked(func(at int64, holder *placement.Gang) { p.at(at, holder.Release) })
	p.placeUnplaced()
	p.expectArrival()
	return p
}

// setPace slows backfill and the computing of priorities as the play goes further ahead, where a few minutes matter less.
func (p *playing) setPace() {
	given := &p.state.Scheduling
	least := (p.clock - p.now) / roundsPerElapsedTime
	p.policy.SetPace(
		max(least, cmp.Or(seconds(given.BackfillInterval), defaultBackfillInterval)),
		max(least, cmp.Or(seconds(given.PriorityPeriod), defaultPriorityPeriod)))
}

// at has do called at a time, unless that is Never.
func (p *playing) at(when int64, do func()) {
	if when < Never {
		p.events.At(max(when, p.clock), do)
	}
}

// wake has the scheduler look at its queue at a time that lies ahead.
func (p *playing) wake(when int64) {
	if when > p.clock {
		p.at(when, func() {})
	}
}

// Started is called by the scheduler.
func (p *playing) Started(started *scheduler.Job, pool *placement.Pool) {
	j := p.jobs[started.Owner]
	j.speed, j.workFrom = p.pools[pool.Index].speed, p.clock+pool.BootTime
	end := j.endOfRun(j.workFrom)
	if j.fate.Start == Never && j.fate.Preempted == Never {
		j.fate.Start, j.fate.End, j.fate.Pool = p.clock, end, p.pools[pool.Index].Name
		for i := 0; p.future.WithNodes && i < len(j.Held()); i++ {
			j.fate.Nodes = append(j.fate.Nodes, p.nodes[j.Held()[i].Index].name)
		}
	}
	p.settle(j)
	p.endRunAt(end, j)
}

// Preempted is called by the scheduler.
func (p *playing) Preempted(victim, _ *scheduler.Job) {
	j := p.jobs[victim.Owner]
	j.run++
	isPresentRun := j.observed.Phase == model.PhaseRunning && j.run == 1
	if isPresentRun {
		j.fate.Preempted, j.fate.End = p.clock, Never
	}
	p.settle(j)
	if p.Cancels(j.observed) || !Competes(j.observed) {
		p.at(p.clock, func() { p.releaseSuccessors(j) })
		return
	}
	// The job begins anew, unless it has checkpoints.
	if j.observed.Tags["checkpoint"] != "" {
		j.stopWork(p.clock)
	} else if isPresentRun && !j.observed.Started.IsZero() {
		j.work += float64(p.now-j.observed.Started.Unix()) * j.speed
	}
	if !p.isKueue() {
		j.QueuedAt, j.NotBefore = p.clock, p.clock+requeueWait
	}
	p.at(p.clock, func() { p.enqueue(j) })
}

// endRunAt ends a job's present run at a time, unless the run is over by then.
func (p *playing) endRunAt(end int64, j *job) {
	run := j.run
	p.at(end, func() {
		if j.run == run {
			j.run++
			p.policy.End(&j.Job, p.clock)
			p.settle(j)
			p.releaseSuccessors(j)
		}
	})
}

// settle notes that the play need not go on for a job.
func (p *playing) settle(j *job) {
	if j.isWatched {
		j.isWatched = false
		p.watched--
	}
}

// releaseSuccessors queues the jobs that waited only for this one to end.
func (p *playing) releaseSuccessors(j *job) {
	for _, next := range j.successors {
		next.predecessors--
		if next.predecessors == 0 {
			next.QueuedAt = p.clock
			p.enqueue(next)
		}
	}
	j.successors = nil
}

func (p *playing) enqueue(j *job) {
	p.policy.Enqueue(&j.Job, p.clock)
	p.wake(j.NotBefore)
}

// expectArrival has the future's next job submitted at its time.
func (p *playing) expectArrival() {
	if p.future.NextArrival == nil || len(p.jobs) > len(p.future.Work)+mostArrivals {
		return
	}
	if arrival, found := p.future.NextArrival(); found {
		p.at(arrival.At, func() {
			p.submit(arrival)
			p.expectArrival()
		})
	}
}
