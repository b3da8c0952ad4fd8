package booking

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/model"
)

// Victims are the running jobs that a waiting job may preempt, by their index in the snapshot. Each has its
// place in the order in which the scheduler picks them, from 0. Jobs with the same victims should share one value.
type Victims struct{ Order map[int]int }

// Claim is a job as its scheduler sees it while it waits.
type Claim struct {
	// Job is its index in the snapshot.
	Job int
	// Pools are those in which the scheduler would start it.
	Pools []string
	// Victims is nil if it may preempt nobody.
	Victims *Victims
	// FreesCaps says that it also preempts to get under its caps.
	FreesCaps bool
}

// queueDepth is how many waiting jobs are played. It is as many as Slurm's backfill looks at by default.
const queueDepth = 500

// CouldPreempt reports, for each claim, whether one of its victims runs where the job could take its place.
// Whether it then does depends on which jobs start and end before it.
func (b *Board) CouldPreempt(claims []Claim) []bool {
	type shape struct {
		victims        *Victims
		pools, nodeSet string
		gpusPerNode    int
	}
	known, answers := map[shape]bool{}, make([]bool, len(claims))
	for i, c := range claims {
		if c.Victims == nil {
			continue
		}
		j := &b.jobs[c.Job]
		key := shape{c.Victims, strings.Join(c.Pools, "\n"), j.NodeSet, j.GPUsPerNode}
		if _, done := known[key]; !done {
			known[key] = b.reachesVictim(c)
		}
		answers[i] = known[key]
	}
	return answers
}

// reachesVictim counts any victim of a job that preempts to get under its caps, wherever that runs.
func (b *Board) reachesVictim(c Claim) bool {
	j := &b.jobs[c.Job]
	usable := func(n *node) bool {
		return slices.Contains(c.Pools, n.pool.Name) && j.GPUsPerNode <= n.pool.GPUsPerNode && b.rules.MayUse(j.Job, n.name)
	}
	for victim := range c.Victims.Order {
		if c.FreesCaps || slices.ContainsFunc(b.jobs[victim].on, usable) {
			return true
		}
	}
	return false
}

// IsAtCap reports whether the jobs that run or are booked leave a job no room in one of its caps.
func (b *Board) IsAtCap(index int) bool { return b.isAtCap(&b.jobs[index]) }

// Preemptions plays a queue forward as a scheduler with backfill would: in their order, each job takes the first
// start that delays none before it. A start that needs a preemption is booked, and its victims are marked.
// The other starts are left to the solver.
func (b *Board) Preemptions(queue []Claim) {
	queue = queue[:min(len(queue), queueDepth)]
	for len(queue) > 0 && queue[len(queue)-1].Victims == nil {
		queue = queue[:len(queue)-1]
	}
	t := b.newTimetable()
	starts, preemptor := map[*job]start{}, map[*job]*job{}
	for _, c := range queue {
		r := request{Claim: c, job: &b.jobs[c.Job]}
		s := t.firstStart(r)
		if s.nodes == nil {
			continue
		}
		t.enter(r, s)
		starts[r.job] = s
		for _, v := range s.victims {
			preemptor[v.job] = r.job // A later job in the queue may preempt it sooner than an earlier one.
		}
	}
	victims := map[*job][]string{}
	for i := range b.jobs {
		v := &b.jobs[i]
		if by := preemptor[v]; by != nil {
			v.Preempted = &model.Preempted{By: by.ID, At: b.time(t.running[v].until), Cancels: v.known.Preemptible.Cancels}
			victims[by] = append(victims[by], v.ID)
		}
	}
	for j, ids := range victims {
		s := starts[j]
		j.Booked = &model.Booking{Start: b.time(s.slot), Pool: s.nodes[0].pool.Name, Nodes: namesOf(s.nodes), Preempts: true, Reason: preemptsReason(ids)}
	}
}

func preemptsReason(victims []string) string {
	const named = 3
	list := "job " + strings.Join(victims[:min(len(victims), named)], ", job ")
	if len(victims) > named {
		list += fmt.Sprintf(" and %d more", len(victims)-named)
	}
	return "the scheduler is expected to start it then, by preempting " + list
}

// request is a claim that looks for a start.
type request struct {
	Claim
	job *job
}

// place returns a run's place in the order of the request's victims, and false if it is none of them.
func (r request) place(u *run) (int, bool) {
	if r.Victims == nil || u.index < 0 {
		return 0, false
	}
	place, ok := r.Victims.Order[u.index]
	return place, ok
}

// victimsOf returns the fewest runs that must go for a start. Like Slurm and Kueue, it spares those
// that are last in the order of victims first.
func (t *timetable) victimsOf(r request, s start) []*run {
	var candidates []*run
	consider := func(runs []*run) {
		for _, u := range runs {
			if u.until > s.slot && u.yieldsTo(r, s.slot) && !slices.Contains(candidates, u) {
				candidates = append(candidates, u)
			}
		}
	}
	for _, n := range s.nodes {
		consider(t.onNode[n])
	}
	if r.FreesCaps {
		for _, name := range r.job.Caps {
			consider(t.inCap[name])
		}
	}
	slices.SortFunc(candidates, func(x, y *run) int { return r.Victims.Order[y.index] - r.Victims.Order[x.index] })
	spared := map[*run]bool{}
	gone := func(u *run) bool { return !spared[u] && u.yieldsTo(r, s.slot) }
	var victims []*run
	for _, u := range candidates {
		spared[u] = true
		fits := t.fitsCaps(r, s.slot, s.length, gone) && !slices.ContainsFunc(s.nodes, func(n *node) bool {
			return !t.fitsNode(r, n, s.slot, s.length, gone)
		})
		if !fits {
			spared[u] = false
			victims = append(victims, u)
		}
	}
	return victims
}

// graceOf returns the slots for which a preempted job keeps its GPUs.
func (b *Board) graceOf(j *job) int {
	return b.slots(model.Duration(min(j.known.Preemptible.Grace, 24*time.Hour)))
}
