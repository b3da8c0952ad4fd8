package booking

import (
	"cmp"
	"slices"

	"dayahead/internal/caps"
	"dayahead/model"
)

// timetable records which runs hold each node and each cap over time, while [Board.Preemptions] plays a queue forward:
// it simulates which job the scheduler starts when. All times and lengths are in slots, and slot 0 is now.
type timetable struct {
	*Board
	// running has the present run of each running job.
	running map[*job]*run
	onNode  map[*node][]*run
	inCap   map[string][]*run
}

// run is a job's time on its nodes: the present run of a running job, or one that the simulation has started.
type run struct {
	job *job
	// index is the job's index in the snapshot. It is -1 for a run that the simulation has started, which is never preempted.
	index int
	// The run does not include the slot until.
	from, until int
	// gpusPerNode is what the job takes up of each node, as its TakesIn gives it.
	gpusPerNode int
	// preemptibleFrom is the first slot in which the scheduler may preempt the run.
	preemptibleFrom int
}

// resourcesOn returns what the run takes of one of its nodes beside GPUs.
func (r *run) resourcesOn(n *node) model.Resources {
	if r.index < 0 {
		return r.job.Needs
	}
	return r.job.HeldOn(n.name)
}

// playedStart is where and when the scheduler could start a job. It has no nodes if there is no start inside the horizon.
type playedStart struct {
	// slot is when the run begins, and length its forecast.
	slot, length int
	nodes        []*node
	victims      []*run
}

// newTimetable returns a timetable with the running jobs.
func (b *Board) newTimetable() *timetable {
	t := &timetable{Board: b, running: map[*job]*run{}, onNode: map[*node][]*run{}, inCap: map[string][]*run{}}
	for i := range b.jobs {
		j := &b.jobs[i]
		if j.runsOn == nil {
			continue
		}
		t.running[j] = &run{
			job: j, index: i, until: j.likelyLeaveSlot, gpusPerNode: j.TakesIn(j.Running.Pool),
			preemptibleFrom: b.grid.AtOrAfter(j.facts.Preemptible.From),
		}
		t.add(t.running[j], j.runsOn)
	}
	return t
}

func (t *timetable) add(r *run, nodes []*node) {
	for _, n := range nodes {
		t.onNode[n] = append(t.onNode[n], r)
	}
	for _, name := range r.job.Caps {
		t.inCap[name] = append(t.inCap[name], r)
	}
}

// start adds a job's new run, and ends its victims' runs.
func (t *timetable) start(q queued, s playedStart) {
	for _, v := range s.victims {
		v.until = min(v.until, s.slot)
	}
	gpus := q.job.TakesIn(s.nodes[0].pool.Name)
	t.add(&run{job: q.job, index: -1, from: s.slot, until: s.slot + s.length, gpusPerNode: gpus}, s.nodes)
}

// firstStart returns a job's earliest start in any of its pools. In a tie, the start with the fewest victims wins.
func (t *timetable) firstStart(q queued) playedStart {
	best := playedStart{slot: t.horizonSlots}
	for _, p := range t.pools {
		// Objection is empty if no rule keeps the job out of the pool.
		if !slices.Contains(q.Pools, p.Name) || t.rules.Objection(q.job.Job, p.Name) != "" || q.job.wantsWholeRacks(p) {
			continue
		}
		s := t.firstStartIn(q, p)
		if s.nodes != nil && cmp.Or(cmp.Compare(s.slot, best.slot), cmp.Compare(len(s.victims), len(best.victims))) < 0 {
			best = s
		}
	}
	return best
}

// firstStartIn is firstStart for one pool. It tries only the slots in which something changes.
func (t *timetable) firstStartIn(q queued, p *pool) playedStart {
	s := playedStart{slot: t.grid.AtOrAfter(q.job.NotBefore), length: t.runSlots(q.job, p)}
	nodes := nodesWhere(p.nodes, func(n *node) bool { return t.mayUse(q.job, n) })
	// The job is known not to fit on nodes[i] before the slot retryAt[i].
	retryAt := make([]int, len(nodes))
	for s.slot < t.horizonSlots {
		preemptible := func(r *run) bool { return q.mayPreempt(r, s.slot) }
		if !t.fitsCaps(q, s, preemptible) {
			s.slot = t.nextChangeInCaps(q, s.slot)
			continue
		}
		var fitting []*node
		next := never
		for i, n := range nodes {
			if retryAt[i] <= s.slot {
				if t.fitsNode(q, n, s, preemptible) {
					fitting = append(fitting, n)
					continue
				}
				retryAt[i] = t.nextChangeOn(n, s.slot)
			}
			next = min(next, retryAt[i])
		}
		s.nodes = t.pickLeastPreempting(q, s, fitting)
		if s.nodes != nil {
			// Victims keep their GPUs for a grace time. If the job no longer fits after that, try the next slot.
			if found, ok := t.afterGrace(q, s); ok {
				return found
			}
			next = s.slot + 1
		}
		s.slot = next
	}
	return playedStart{}
}

// fits reports whether a start has room in the job's caps and on all its nodes. Runs for which isPreempted is true
// count as gone.
func (t *timetable) fits(q queued, s playedStart, isPreempted func(*run) bool) bool {
	isFull := func(n *node) bool { return !t.fitsNode(q, n, s, isPreempted) }
	return t.fitsCaps(q, s, isPreempted) && !slices.ContainsFunc(s.nodes, isFull)
}

// fitsNode reports whether a node has room for a job at the slot and length of s. Runs for which isPreempted is
// true count as gone.
func (t *timetable) fitsNode(q queued, n *node, s playedStart, isPreempted func(*run) bool) bool {
	limit := max(s.length, t.grid.Count(q.job.Limit))
	gpus := q.job.TakesIn(n.pool.Name)
	for _, block := range n.blocks {
		if block.meets(s.slot, s.length, limit) {
			gpus += block.gpus
		}
	}
	var taken []model.Resources
	for _, o := range n.occupants {
		if o.meets(s.slot, s.length, limit) {
			taken = append(taken, o.resources)
		}
	}
	// Backfill goes by a job's time limit, not its forecast, to keep it out of the way of jobs further up the queue.
	for _, r := range t.onNode[n] {
		if r.until > s.slot && r.from < s.slot+limit && !isPreempted(r) {
			gpus += r.gpusPerNode
			taken = append(taken, r.resourcesOn(n))
		}
	}
	return gpus <= n.pool.GPUsPerNode && n.hasResources(q.job, taken...)
}

// fitsCaps is fitsNode for the job's caps. A preempted run makes room in them only if the scheduler preempts for caps.
func (t *timetable) fitsCaps(q queued, s playedStart, isPreempted func(*run) bool) bool {
	for _, name := range q.job.Caps {
		use := caps.Use{}.With(q.job.Job)
		for _, r := range t.inCap[name] {
			if r.until > s.slot && r.from < s.slot+s.length && (!q.FreesCaps || !isPreempted(r)) {
				use = use.With(r.job.Job)
			}
		}
		if !use.Within(t.snapshot.Caps[name]) {
			return false
		}
	}
	return true
}

// nextChange returns the first slot after a given one in which one of the runs ends or becomes preemptible, or never.
func nextChange(runs []*run, after int) int {
	next := never
	for _, r := range runs {
		if r.until > after {
			next = min(next, r.until)
		}
		if r.preemptibleFrom > after {
			next = min(next, r.preemptibleFrom)
		}
	}
	return next
}

// nextChangeOn is nextChange for the runs, the blocks and the occupants on a node.
func (t *timetable) nextChangeOn(n *node, after int) int {
	next := nextChange(t.onNode[n], after)
	for _, block := range n.blocks {
		if block.until > after {
			next = min(next, block.until)
		}
	}
	for _, o := range n.occupants {
		if o.until > after {
			next = min(next, o.until)
		}
	}
	return next
}

// nextChangeInCaps is nextChange for the runs in a job's caps.
func (t *timetable) nextChangeInCaps(q queued, after int) int {
	next := never
	for _, name := range q.job.Caps {
		next = min(next, nextChange(t.inCap[name], after))
	}
	return next
}
