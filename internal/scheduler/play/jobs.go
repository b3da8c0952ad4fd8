package play

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"dayahead/internal/scheduler"
	"dayahead/internal/scheduler/placement"
	"dayahead/model"
)

// job is a job's state in one play.
type job struct {
	scheduler.Job
	observed *model.Observed
	place    *place
	// work is what was left at workFrom, as seconds at speed 1. speed is that of the present run.
	work, speed float64
	workFrom    int64
	// run counts the runs that are over, so that an event can tell that it is out of date.
	run int
	// predecessors counts the jobs that must still end before this one is queued. successors wait for this one.
	predecessors int
	successors   []*job
	isWatched    bool
	fate         Fate
}

// kind is what decides a job's tier, and its priority apart from age and fair share.
type kind struct{ qos, queues string }

func kindOf(o *model.Observed) kind { return kind{o.QOS, strings.Join(o.Queues, ",")} }

// Competes reports whether the scheduler would start a waiting job once its turn came and there were room, and a play
// has the job's size.
func Competes(o *model.Observed) bool {
	return o.Nodes > 0 && o.GPUsPerNode > 0 && (o.LeftAlone == "" || o.Competes)
}

// HasPoolFor reports whether some pool that a job may use is large enough for it.
func (c *Cluster) HasPoolFor(o *model.Observed) bool { return len(c.placeOf(o, nil).pools) > 0 }

// limitOf returns a job's time limit in seconds. The scheduler assumes a year for a job that has none.
func limitOf(o *model.Observed) int64 {
	if o.Limit <= 0 {
		return noLimit
	}
	return min(seconds(o.Limit), noLimit)
}

// endOfRun returns when a run that has had its nodes since a time ends: when its work is done, or at its time limit.
func (j *job) endOfRun(started int64) int64 {
	if j.work == ToItsLimit && j.Limit == noLimit {
		return Never
	}
	byWork := j.workFrom + int64(min(math.Ceil(j.work/j.speed), noLimit))
	return max(j.workFrom+1, min(byWork, started+j.Limit))
}

// stopWork takes the work of the present run off what the job has left.
func (j *job) stopWork(at int64) { j.work = max(1, j.work-float64(at-j.workFrom)*j.speed) }

// newJob adds a job to the play, neither queued nor running.
func (p *playing) newJob(o *model.Observed, actions *Actions, work float64) *job {
	j := &job{observed: o, place: p.placeOf(o, actions.Pools), work: work, speed: 1, fate: Fate{Start: Never, End: Never, Preempted: Never}}
	j.Gang = placement.Gang{
		Owner: len(p.jobs), Nodes: o.Nodes, Shape: placement.Shape{GPUsPerNode: o.GPUsPerNode, MaxRacks: o.MaxRacks},
		Needs: resourcesOf(o.Needs), Allowed: j.place.allowed, Limit: limitOf(o),
	}
	if len(o.Takes) > 0 || len(o.RackRules) > 0 {
		for _, pool := range p.pools {
			gpus := min(max(o.GPUsPerNode, o.Takes[pool.Name]), pool.GPUsPerNode)
			j.ShapeIn = append(j.ShapeIn, placement.Shape{GPUsPerNode: gpus, MaxRacks: cmp.Or(o.RackRules[pool.Name].MaxRacks, o.MaxRacks)})
		}
	}
	j.Pools = make([]*placement.Pool, len(j.place.pools))
	for i, index := range j.place.pools {
		j.Pools[i] = p.machines.livePools[index]
	}
	j.Tier, j.Boost = o.Tier, actions.Boost
	p.rules.bind(&j.Job, o)
	p.jobs = append(p.jobs, j)
	return j
}

// addJobs enters the cluster's jobs as they stand.
func (p *playing) addJobs(jobs []Job) {
	p.jobs = make([]*job, 0, len(jobs))
	for i := range jobs {
		o, actions := jobs[i].Observed, &jobs[i].Actions
		j := p.newJob(o, actions, p.future.Work[i])
		j.QueuedAt = max(o.ID.Submitted.Unix(), min(unix(o.NotBefore, 0), p.now))
		j.NotBefore = max(unix(o.NotBefore, 0), unix(actions.StartTime, 0))
		p.policy.SetPriority(&j.Job, min(max(o.Priority, -mostPriority), mostPriority), p.now)
		p.addReservation(j, actions.Reservation)
		if actions.Pools == nil {
			p.awaitData(j)
		}
		if o.Phase != model.PhaseWaiting {
			p.addRunning(j, actions)
		}
		if p.kinds[kindOf(o)] == nil || o.Phase == model.PhaseWaiting && Competes(o) {
			p.kinds[kindOf(o)] = j
		}
	}
	p.machines.reserve(p.state.Headroom, "Dayahead keeps them for short jobs")
	if p.state.Headroom != nil {
		p.wake(p.state.Headroom.Until.Unix())
	}
	p.linkDependencies()
	p.queueWaiting(jobs)
}

// queueWaiting queues the waiting jobs that could start on this cluster, and counts the jobs that the play watches.
func (p *playing) queueWaiting(jobs []Job) {
	var queued []*job
	for i, j := range p.jobs {
		actions := &jobs[i].Actions
		waits := j.observed.Phase == model.PhaseWaiting
		if !actions.Elsewhere.IsZero() {
			j.fate.Start = actions.Elsewhere.Unix()
			continue
		}
		if waits && (!Competes(j.observed) || len(j.Pools) == 0) {
			continue
		}
		if waits && j.predecessors == 0 {
			queued = append(queued, j)
		}
		j.isWatched = waits || !actions.Freed.IsZero()
		if p.future.Watched != nil {
			j.isWatched = p.future.Watched[i]
		}
		if j.isWatched {
			p.watched++
		}
	}
	// In their order, each job goes to the end of the queue.
	slices.SortFunc(queued, func(a, b *job) int { return scheduler.Order(&a.Job, &b.Job) })
	for _, j := range queued {
		p.enqueue(j)
	}
}

// addReservation gives a job the reservation that Dayahead has made for it, if any.
func (p *playing) addReservation(j *job, r *model.Reservation) {
	if r == nil {
		return
	}
	j.Reservation = p.machines.reserve(r, "Dayahead has reserved them for job "+j.observed.ID.ID)
	if j.Reservation != nil {
		p.at(j.Reservation.Until, j.Reservation.End)
	}
}

// awaitData keeps a job off the sites that lack its data, on a cluster that knows where data lies and waits for it.
func (p *playing) awaitData(j *job) {
	data, known := p.state.Datasets[j.observed.Tags["data"]]
	if !known {
		return
	}
	arrivalAt := func(pool *placement.Pool) int64 {
		if site := p.pools[pool.Index].site; !slices.Contains(data.Sites, site) {
			return unix(data.Arriving[site], Never)
		}
		return p.now
	}
	j.MayStartIn = func(pool *placement.Pool) bool { return arrivalAt(pool) <= p.clock }
	for _, pool := range j.Pools {
		p.wake(arrivalAt(pool))
	}
}

// addRunning gives a running or stopping job what it holds, until it ends or is paused.
func (p *playing) addRunning(j *job, actions *Actions) {
	o := j.observed
	started := min(unix(o.Started, p.now), p.now)
	j.ExpectedEnd = started + j.Limit
	if !o.Preemptible.From.IsZero() && o.Preemptible.From.Unix() >= j.ExpectedEnd {
		j.PreemptibleAs = 0
	}
	for _, h := range o.Holds {
		if i, known := p.nodeIndex[h.Node]; known {
			gpus := max(0, h.GPUs, int(math.Round(min(h.Share, mostGPUsOfAHold))))
			p.machines.liveNodes[i].Hold(&j.Gang, gpus, heldOn(o, h.Node))
		}
	}
	j.workFrom = p.now
	if len(j.Held()) > 0 {
		pool := j.Held()[0].Pool
		j.speed = p.pools[pool.Index].speed
		p.policy.Adopt(&j.Job, pool, started, p.now)
	}
	j.fate.End = j.endOfRun(started)
	if o.Phase == model.PhaseStopping && actions.Freed.IsZero() {
		j.fate.End = p.now + stoppingTime
	}
	freed := unix(actions.Freed, Never)
	// Kueue has freed an evicted job's quota, or is about to, and queues the job again.
	if p.isKueue() && o.Phase == model.PhaseStopping && freed == Never && Competes(o) {
		freed = p.now
	}
	if freed >= j.fate.End && o.Phase == model.PhaseRunning || freed == Never {
		p.endRunAt(j.fate.End, j)
		return
	}
	j.ExpectedEnd, j.fate.End = freed, Never
	p.at(freed, func() {
		if j.run > 0 {
			return // The job was preempted before.
		}
		j.run++
		p.policy.End(&j.Job, p.clock)
		j.stopWork(p.clock)
		if actions.Elsewhere.IsZero() {
			p.enqueue(j)
		}
	})
}

// heldOn returns what a running job holds of a node beside GPUs.
func heldOn(o *model.Observed, node string) placement.Resources {
	if held, listed := o.HeldResources[node]; listed {
		return resourcesOf(held)
	}
	return resourcesOf(o.Needs)
}

// placeUnplaced finds nodes for the running jobs whose nodes are not known, as those of a history. A job for which there
// is no room holds none.
func (p *playing) placeUnplaced() {
	for _, j := range p.jobs {
		if j.observed.Phase != model.PhaseRunning || len(j.observed.Holds) > 0 || !Competes(j.observed) {
			continue
		}
		for _, pool := range j.Pools {
			p.timeline.NewRound(p.now)
			if nodes := p.timeline.FitNow(&j.Gang, pool, 1); nodes != nil {
				p.timeline.Start(&j.Gang, nodes, j.ExpectedEnd)
				p.policy.Adopt(&j.Job, pool, j.observed.Started.Unix(), p.now)
				break
			}
		}
	}
}

// linkDependencies has each waiting job wait for the jobs that it comes after. One that is not listed has ended.
func (p *playing) linkDependencies() {
	var byID map[string]*job
	for _, j := range p.jobs {
		if j.observed.Phase != model.PhaseWaiting || len(j.observed.After) == 0 {
			continue
		}
		if byID == nil {
			byID = make(map[string]*job, len(p.jobs))
			for _, other := range p.jobs {
				byID[other.observed.ID.ID] = other
			}
		}
		for _, id := range j.observed.After {
			if before := byID[id]; before != nil && Competes(j.observed) {
				before.successors = append(before.successors, j)
				j.predecessors++
			}
		}
	}
}

// submit queues an arrival. A past job's tier is not on record, and its priority has the fair share of its own time. So
// it takes both from a present job of its kind.
func (p *playing) submit(a Arrival) {
	j := p.newJob(a.Like, new(Actions), a.Work)
	if len(j.Pools) == 0 {
		return
	}
	j.QueuedAt = p.clock
	p.policy.SetPriority(&j.Job, a.Like.Priority, p.clock)
	if like := p.kinds[kindOf(a.Like)]; like != nil {
		j.Tier = like.Tier
		if p.state.Scheduling.FairShareWeight != 0 {
			j.BasePriority = like.BasePriority
		}
	}
	p.enqueue(j)
}
