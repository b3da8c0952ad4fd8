package booking

import (
	"cmp"
	"slices"
)

// timetable is what holds each node and each cap over time, while a queue is played forward. Times are slots.
type timetable struct {
	*Board
	running map[*job]*run
	onNode  map[*node][]*run
	inCap   map[string][]*run
}

// run is a job's time on its nodes: the present one of a running job, or one that the play has started.
type run struct {
	job *job
	// index is the job's in the snapshot, or -1 for a run that cannot be preempted.
	index       int
	from, until int
	// takes is the GPUs that it has of each node.
	takes int
	// exemptUntil is the first slot in which it may be preempted.
	exemptUntil int
}

// yieldsTo reports whether the request may preempt the run in a slot.
func (u *run) yieldsTo(r request, slot int) bool {
	_, victim := r.place(u)
	return victim && u.exemptUntil <= slot
}

// start is where and when a job could run. It has no nodes if there is no such start inside the horizon.
type start struct {
	slot, length int
	nodes        []*node
	victims      []*run
}

func (b *Board) newTimetable() *timetable {
	t := &timetable{Board: b, running: map[*job]*run{}, onNode: map[*node][]*run{}, inCap: map[string][]*run{}}
	for i := range b.jobs {
		j := &b.jobs[i]
		if j.on == nil {
			continue
		}
		u := &run{job: j, index: i, until: j.frees, takes: j.TakesIn(j.Running.Pool), exemptUntil: b.slotAt(j.known.Preemptible.From)}
		t.running[j] = u
		t.add(u, j.on)
	}
	return t
}

func (t *timetable) add(u *run, nodes []*node) {
	for _, n := range nodes {
		t.onNode[n] = append(t.onNode[n], u)
	}
	for _, name := range u.job.Caps {
		t.inCap[name] = append(t.inCap[name], u)
	}
}

// enter starts a job, and ends its victims' runs.
func (t *timetable) enter(r request, s start) {
	for _, v := range s.victims {
		v.until = min(v.until, s.slot)
	}
	t.add(&run{job: r.job, index: -1, from: s.slot, until: s.slot + s.length, takes: r.job.TakesIn(s.nodes[0].pool.Name)}, s.nodes)
}

// firstStart returns the earliest start in any of the request's pools, and of equal ones that with the fewest victims.
func (t *timetable) firstStart(r request) start {
	best := start{slot: t.horizon}
	for _, p := range t.pools {
		if !slices.Contains(r.Pools, p.Name) || t.rules.Objection(r.job.Job, p.Name) != "" {
			continue
		}
		s := t.firstStartIn(r, p)
		if s.nodes != nil && cmp.Or(cmp.Compare(s.slot, best.slot), cmp.Compare(len(s.victims), len(best.victims))) < 0 {
			best = s
		}
	}
	return best
}

func (t *timetable) firstStartIn(r request, p *pool) start {
	s := start{slot: t.slotAt(r.job.NotBefore), length: t.length(r.job, p)}
	nodes := slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool { return !t.open(r.job, n) })
	// ready has, for each node, a slot before which the job does not fit there.
	ready := make([]int, len(nodes))
	for s.slot < t.horizon {
		gone := func(u *run) bool { return u.yieldsTo(r, s.slot) }
		if !t.fitsCaps(r, s.slot, s.length, gone) {
			s.slot = t.nextChangeInCaps(r, s.slot)
			continue
		}
		var fitting []*node
		next := never
		for i, n := range nodes {
			if ready[i] <= s.slot && t.fitsNode(r, n, s.slot, s.length, gone) {
				fitting = append(fitting, n)
				continue
			}
			if ready[i] <= s.slot {
				ready[i] = t.nextChangeOn(n, s.slot)
			}
			next = min(next, ready[i])
		}
		if s.nodes = t.pickSparingly(r, s, fitting); s.nodes != nil {
			if found, ok := t.afterGrace(r, s); ok {
				return found
			}
			next = s.slot + 1
		}
		s.slot = next
	}
	return start{}
}

// pickSparingly takes free nodes first, and then those whose victims come first in the scheduler's order.
func (t *timetable) pickSparingly(r request, s start, fitting []*node) []*node {
	if len(fitting) < r.job.Nodes {
		return nil
	}
	harm := make(map[*node]int, len(fitting))
	var free []*node
	for _, n := range fitting {
		if t.fitsNode(r, n, s.slot, s.length, func(*run) bool { return false }) {
			free = append(free, n)
			continue
		}
		for _, u := range t.onNode[n] {
			if place, victim := r.place(u); victim && u.until > s.slot {
				harm[n] = max(harm[n], 1+place)
			}
		}
	}
	if nodes := t.pick(r.job, free); nodes != nil {
		return nodes
	}
	slices.SortStableFunc(fitting, func(x, y *node) int { return harm[x] - harm[y] })
	return t.pick(r.job, fitting)
}

// afterGrace names a start's victims, and puts the start off until they have had their grace time.
// It is false if the job no longer fits then.
func (t *timetable) afterGrace(r request, s start) (start, bool) {
	s.victims = t.victimsOf(r, s)
	signalled := s.slot
	for _, v := range s.victims {
		s.slot = max(s.slot, min(v.until, signalled+t.graceOf(v.job)))
	}
	gone := func(u *run) bool { return slices.Contains(s.victims, u) }
	fits := t.fitsCaps(r, s.slot, s.length, gone) && !slices.ContainsFunc(s.nodes, func(n *node) bool {
		return !t.fitsNode(r, n, s.slot, s.length, gone)
	})
	return s, fits
}

// fitsNode reports whether a node has room for the job from a slot on, without the runs that are gone.
func (t *timetable) fitsNode(r request, n *node, slot, length int, gone func(*run) bool) bool {
	limit := max(length, t.slots(r.job.Limit))
	used := r.job.TakesIn(n.pool.Name)
	for _, block := range n.blocks {
		if block.until > slot && (block.from < slot+length || block.whole && block.from < slot+limit) {
			used += block.gpus
		}
	}
	// The scheduler keeps a job out of the way of an earlier one in the queue by its time limit.
	for _, u := range t.onNode[n] {
		if u.until > slot && u.from < slot+limit && !gone(u) {
			used += u.takes
		}
	}
	return used <= n.pool.GPUsPerNode
}

// fitsCaps is fitsNode for the job's caps.
func (t *timetable) fitsCaps(r request, slot, length int, gone func(*run) bool) bool {
	for _, name := range r.job.Caps {
		gpus, jobs := r.job.GPUs(), 1
		for _, u := range t.inCap[name] {
			if u.until > slot && u.from < slot+length && (!r.FreesCaps || !gone(u)) {
				gpus, jobs = gpus+u.job.GPUs(), jobs+1
			}
		}
		if !t.snapshot.Caps[name].Allows(gpus, jobs) {
			return false
		}
	}
	return true
}

// nextChange returns the first slot after a given one in which one of the runs ends or loses its exemption.
func nextChange(runs []*run, slot int) int {
	next := never
	for _, u := range runs {
		if u.until > slot {
			next = min(next, u.until)
		}
		if u.exemptUntil > slot {
			next = min(next, u.exemptUntil)
		}
	}
	return next
}

func (t *timetable) nextChangeOn(n *node, slot int) int {
	next := nextChange(t.onNode[n], slot)
	for _, block := range n.blocks {
		if block.until > slot {
			next = min(next, block.until)
		}
	}
	return next
}

func (t *timetable) nextChangeInCaps(r request, slot int) int {
	next := never
	for _, name := range r.job.Caps {
		next = min(next, nextChange(t.inCap[name], slot))
	}
	return next
}
