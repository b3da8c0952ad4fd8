package cycle

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
)

// Range is a planned time, with the earliest and latest that it would be if the jobs that decide it all ran short or all ran long.
type Range struct {
	Earliest time.Time `json:"earliest"`
	Planned  time.Time `json:"planned"`
	Latest   time.Time `json:"latest"`
}

// Outlook is when a job is expected to start and end. A job that keeps running has no Start, and one whose next run is to be paused has no End.
type Outlook struct{ Start, End Range }

// Outlooks returns an outlook, by job ID, for each job that the cycle's plan does not defer. The plan is simulated twice, with
// each job on its planned nodes and in its planned order: once with every job's shortest likely run time, and once with its longest.
func (c *Cycle) Outlooks() map[string]Outlook {
	if c.Plan == nil || c.Snapshot == nil {
		return nil
	}
	short := simulate(c, func(s *model.Spread) model.Duration { return s.Least })
	long := simulate(c, func(s *model.Spread) model.Duration { return s.Most })
	// Each range gets a slot more at its late end: a scheduler takes a moment to start a job, and the plan counts in slots.
	slot := time.Duration(c.Snapshot.Policy.Slot)
	rangeOf := func(earliest, planned, last time.Time) Range {
		if planned.IsZero() {
			return Range{}
		}
		planned = times.Latest(planned, times.WholeSecond(c.At))
		return Range{times.Latest(times.WholeSecond(c.At), times.Earliest(earliest, planned)), planned, times.Latest(last, planned).Add(slot)}
	}
	outlooks := make(map[string]Outlook, len(c.Plan.Jobs))
	for _, e := range c.Plan.Jobs {
		if !e.End.IsZero() || !e.Stop.IsZero() {
			outlooks[e.ID] = Outlook{rangeOf(short[e.ID].from, e.Start, long[e.ID].from), rangeOf(short[e.ID].until, e.End, long[e.ID].until)}
		}
	}
	return outlooks
}

// occupancy is a time for which some GPUs and other resources of a node are held.
type occupancy struct {
	from, until time.Time
	gpus        int
	resources   model.Resources
}

// simulation is the state of one pass through a plan with other run times.
type simulation struct {
	*model.Snapshot
	pools map[string]SitedPool
	// work picks a job's amount of work from its forecast spread.
	work func(*model.Spread) model.Duration
	// held has, by node, the blocks and runs that hold its GPUs.
	held map[string][]occupancy
	// runs has, by job ID, the last run of each job that is placed so far.
	runs map[string]occupancy
}

// simulate returns, by job ID, when each job's last run would begin and end. It places the blocks and the running jobs,
// and then starts the other jobs in the plan's order, each as soon as its nodes have room.
func simulate(c *Cycle, work func(*model.Spread) model.Duration) map[string]occupancy {
	sim := simulation{c.Snapshot, PoolsOf(c.Snapshot), work, map[string][]occupancy{}, map[string]occupancy{}}
	for _, b := range sim.Blocks {
		for _, node := range b.Nodes {
			gpus := b.GPUs
			if gpus == 0 {
				gpus = observed.MostGPUsPerNode // The block takes the whole node.
			}
			sim.held[node] = append(sim.held[node], occupancy{from: b.From, until: b.Until, gpus: gpus})
		}
	}
	for _, o := range sim.Occupants {
		for _, node := range o.Nodes {
			sim.held[node] = append(sim.held[node], occupancy{from: o.From, until: o.Until, resources: o.Resources})
		}
	}
	entries := c.Plan.Entries()
	var starting []*model.Job
	for i := range sim.Jobs {
		job := &sim.Jobs[i]
		e := entries[job.ID]
		if run := job.Running; run != nil {
			// TakesIn is how many GPUs of each node the job takes up in that pool.
			span := occupancy{until: e.End.Add(sim.extraRunTime(job, run.Pool)), gpus: job.TakesIn(run.Pool)}
			if !e.Preempted.IsZero() {
				span.until = e.Preempted
			}
			if !e.Pause.IsZero() {
				span.until = e.Pause.Add(time.Duration(sim.Policy.Pause.Checkpoint))
			}
			sim.hold(job, run.Nodes, span, job.HeldOn)
		}
		if !e.Start.IsZero() {
			starting = append(starting, job)
		}
	}
	slices.SortStableFunc(starting, func(a, b *model.Job) int { return entries[a.ID].Start.Compare(entries[b.ID].Start) })
	for _, job := range starting {
		e := entries[job.ID]
		span := occupancy{from: sim.earliestStart(job, e), gpus: job.TakesIn(e.Pool)}
		for _, node := range e.Nodes {
			span.from = times.Latest(span.from, sim.freeFrom(job, e, node))
		}
		span.until = span.from.Add(e.End.Sub(e.Start) + sim.extraRunTime(job, e.Pool))
		// Stop is when the plan pauses this new run.
		if !e.Stop.IsZero() {
			span.until = e.Stop.Add(time.Duration(sim.Policy.Pause.Checkpoint))
		}
		sim.hold(job, e.Nodes, span, func(string) model.Resources { return job.Needs })
	}
	return sim.runs
}

// extraRunTime returns how much longer than planned a job runs in a pool. It is negative if the job runs shorter.
func (sim *simulation) extraRunTime(job *model.Job, pool string) time.Duration {
	if job.Spread == nil {
		return 0
	}
	speed := sim.GPUTypes[sim.pools[pool].GPUType].Speed
	return times.Scale(time.Duration(sim.work(job.Spread)), 1/speed) - times.Scale(time.Duration(job.Work), 1/speed)
}

// hold records a job's run. On its nodes the run counts from the beginning of time, so that no later job of the plan passes it.
func (sim *simulation) hold(job *model.Job, nodes []string, span occupancy, resourcesOn func(node string) model.Resources) {
	sim.runs[job.ID] = span
	for _, node := range nodes {
		sim.held[node] = append(sim.held[node], occupancy{until: span.until, gpus: span.gpus, resources: resourcesOn(node)})
	}
}

// earliestStart returns when a job could start if its nodes were free. A run that is rented or waits for a copy is not brought forward.
func (sim *simulation) earliestStart(job *model.Job, e model.Entry) time.Time {
	pool := sim.pools[e.Pool]
	first := times.Latest(sim.Now, job.NotBefore, sim.runs[job.ID].until)
	if pool.Rent != nil || job.Data != nil && !slices.Contains(job.Data.Sites, pool.Site) {
		first = e.Start
	}
	for _, id := range job.After {
		first = times.Latest(first, sim.runs[id].until)
	}
	return first
}

// freeFrom returns the time from which one of a job's planned nodes has room for it, or zero if it always has.
// Blocks and occupants that begin after the planned start do not count.
func (sim *simulation) freeFrom(job *model.Job, e model.Entry, node string) time.Time {
	before := slices.DeleteFunc(slices.Clone(sim.held[node]), func(s occupancy) bool { return s.from.After(e.Start) })
	slices.SortFunc(before, func(a, b occupancy) int { return b.until.Compare(a.until) })
	pool := sim.pools[e.Pool]
	spareGPUs := pool.GPUsPerNode - job.TakesIn(e.Pool)
	var taken []model.Resources
	for _, s := range before {
		spareGPUs -= s.gpus
		taken = append(taken, s.resources)
		if spareGPUs < 0 || pool.ResourcesOf(node).Lacks(job.Needs, taken...) != "" {
			return s.until
		}
	}
	return time.Time{}
}
