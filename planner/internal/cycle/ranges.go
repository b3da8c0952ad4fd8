package cycle

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
)

// Range is a planned time, and where it lies if the jobs that decide it are all short or all long.
type Range struct {
	Earliest time.Time `json:"earliest"`
	Planned  time.Time `json:"planned"`
	Latest   time.Time `json:"latest"`
}

// Outlook is when a job is expected to start and end. A job that runs on has no start, and one that is to be stopped no end.
type Outlook struct{ Start, End Range }

// Outlooks gives one for each job that the cycle's plan does not defer. The plan is played twice, with
// each job on its nodes and in its turn: with the least work of every job's spread, and with the most.
func (c *Cycle) Outlooks() map[string]Outlook {
	if c.Plan == nil || c.Snapshot == nil {
		return nil
	}
	short := play(c, func(s *model.Spread) model.Duration { return s.Least })
	long := play(c, func(s *model.Spread) model.Duration { return s.Most })
	// A scheduler takes a moment to start a job, and the plan counts in slots.
	slot := time.Duration(c.Snapshot.Policy.Slot)
	between := func(earliest, planned, last time.Time) Range {
		if planned.IsZero() {
			return Range{}
		}
		planned = times.Latest(planned, times.Whole(c.At))
		return Range{times.Latest(times.Whole(c.At), times.Earliest(earliest, planned)), planned, times.Latest(last, planned).Add(slot)}
	}
	outlooks := make(map[string]Outlook, len(c.Plan.Jobs))
	for _, e := range c.Plan.Jobs {
		if !e.End.IsZero() || !e.Stop.IsZero() {
			outlooks[e.ID] = Outlook{between(short[e.ID].from, e.Start, long[e.ID].from), between(short[e.ID].until, e.End, long[e.ID].until)}
		}
	}
	return outlooks
}

// stretch is a time for which GPUs of a node are held.
type stretch struct {
	from, until time.Time
	gpus        int
}

// playing is a plan being played with other run times.
type playing struct {
	*model.Snapshot
	pools map[string]SitedPool
	work  func(*model.Spread) model.Duration
	// held is by node, and runs by job.
	held map[string][]stretch
	runs map[string]stretch
}

func play(c *Cycle, work func(*model.Spread) model.Duration) map[string]stretch {
	p := playing{c.Snapshot, PoolsOf(c.Snapshot), work, map[string][]stretch{}, map[string]stretch{}}
	for _, b := range p.Blocks {
		for _, node := range b.Nodes {
			gpus := b.GPUs
			if gpus == 0 {
				gpus = observed.MostGPUsPerNode
			}
			p.held[node] = append(p.held[node], stretch{b.From, b.Until, gpus})
		}
	}
	entries := c.Plan.Entries()
	var starting []*model.Job
	for i := range p.Jobs {
		job := &p.Jobs[i]
		e := entries[job.ID]
		if run := job.Running; run != nil {
			s := stretch{until: e.End.Add(p.longer(job, run.Pool)), gpus: job.TakesIn(run.Pool)}
			if !e.Preempted.IsZero() {
				s.until = e.Preempted
			}
			if !e.Pause.IsZero() {
				s.until = e.Pause.Add(time.Duration(p.Policy.Pause.Checkpoint))
			}
			p.hold(job, run.Nodes, s)
		}
		if !e.Start.IsZero() {
			starting = append(starting, job)
		}
	}
	slices.SortStableFunc(starting, func(a, b *model.Job) int { return entries[a.ID].Start.Compare(entries[b.ID].Start) })
	for _, job := range starting {
		e := entries[job.ID]
		s := stretch{from: p.release(job, e), gpus: job.TakesIn(e.Pool)}
		for _, node := range e.Nodes {
			s.from = times.Latest(s.from, p.roomOn(node, p.pools[e.Pool].GPUsPerNode-s.gpus, e.Start))
		}
		s.until = s.from.Add(e.End.Sub(e.Start) + p.longer(job, e.Pool))
		if !e.Stop.IsZero() {
			s.until = e.Stop.Add(time.Duration(p.Policy.Pause.Checkpoint))
		}
		p.hold(job, e.Nodes, s)
	}
	return p.runs
}

// longer returns how much longer than planned a job runs in a pool. It is negative for less.
func (p *playing) longer(job *model.Job, pool string) time.Duration {
	if job.Spread == nil {
		return 0
	}
	speed := p.GPUTypes[p.pools[pool].GPUType].Speed
	return times.Scale(time.Duration(p.work(job.Spread)), 1/speed) - times.Scale(time.Duration(job.Work), 1/speed)
}

func (p *playing) hold(job *model.Job, nodes []string, s stretch) {
	p.runs[job.ID] = s
	for _, node := range nodes {
		p.held[node] = append(p.held[node], stretch{until: s.until, gpus: s.gpus})
	}
}

// release returns the first start that all but room allows. A run that is rented or waits for a copy is not brought forward.
func (p *playing) release(job *model.Job, e model.Entry) time.Time {
	at, first := p.pools[e.Pool], times.Latest(p.Now, job.NotBefore, p.runs[job.ID].until)
	if at.Rent != nil || job.Data != nil && !slices.Contains(job.Data.Sites, at.Site) {
		first = e.Start
	}
	for _, id := range job.After {
		first = times.Latest(first, p.runs[id].until)
	}
	return first
}

// roomOn returns from when at most so many GPUs of a node are held by what the plan has before a start.
func (p *playing) roomOn(node string, most int, start time.Time) time.Time {
	before := slices.DeleteFunc(slices.Clone(p.held[node]), func(s stretch) bool { return s.from.After(start) })
	slices.SortFunc(before, func(a, b stretch) int { return b.until.Compare(a.until) })
	for _, s := range before {
		if most -= s.gpus; most < 0 {
			return s.until
		}
	}
	return time.Time{}
}
