// Package booking makes the promises of a snapshot: headroom for short jobs, a start for each gang that would
// starve, work for the GPUs that wait for it, and the moves that free whole nodes. It also foresees the starts that a
// scheduler makes by preemption. The solver plans around all of them.
// docs/sharing.md gives the rules.
package booking

import (
	"cmp"
	"math"
	"slices"
	"time"

	"dayahead/model"
)

// never is a slot past any that matters.
const never = math.MaxInt32

// Job is what the planner knows of a snapshot's job beside its fields.
type Job struct {
	// Pools are the own ones in which a reservation can start it without a copy or a placement.
	Pools []string
	// Pausable says that steering can pause it.
	Pausable bool
	// Weight is its claim, whatever its class.
	Weight float64
	// Paused is when it was signalled, if it has not run since.
	Paused time.Time
	// Before is its booking in the last snapshot, or nil.
	Before *model.Booking
	// Cleared says that a job on the nodes of that booking has been signalled, and is stopping.
	Cleared bool
	// Preemptible matters only for a job among some Victims.
	Preemptible model.Preemptible
}

// Board is a snapshot's own nodes, with what is on them and what has been booked so far. Times are slots.
type Board struct {
	snapshot *model.Snapshot
	rules    *model.Problem
	jobs     []job
	pools    []*pool
	nodes    map[string]*node

	horizon, checkpoint, restart int
	// pausesLeft is in GPUs.
	pausesLeft int
	capsUsed   map[string][2]int
}

type job struct {
	*model.Job
	known Job
	// A running job is forecast to hold its nodes until ends, and does so at most until surely.
	// It may be paused from firstPause on. frees is ends, or the end of its booked checkpoint.
	ends, surely, firstPause, frees int
	on                              []*node
}

type pool struct {
	*model.Pool
	speed float64
	nodes []*node
}

type node struct {
	name    string
	pool    *pool
	rack    int
	holders []*job
	blocks  []span
	// booked are the runs of gangs, and promised the GPUs that smaller bookings take from now on.
	booked   []span
	promised int
	headroom bool
	// down is the first slot of a block that kills.
	down int
}

type span struct {
	from, until, gpus int
	whole             bool
	// job is the gang of a booked span.
	job *job
}

// New lays out a valid snapshot whose only bookings are those of preemptions. Its methods write theirs into it. The jobs are by its index.
func New(s *model.Snapshot, jobs []Job) (*Board, error) {
	rules, err := model.NewProblem(*s)
	if err != nil {
		return nil, err
	}
	b := &Board{snapshot: s, rules: rules, jobs: make([]job, len(jobs)), nodes: map[string]*node{}, pausesLeft: never, capsUsed: map[string][2]int{}}
	b.horizon, b.checkpoint, b.restart = b.slots(s.Policy.Horizon), b.slots(s.Policy.Pause.Checkpoint), b.slots(s.Policy.Pause.Restart)
	if _, left := rules.Left(); left.PausedGPUs != nil {
		b.pausesLeft = *left.PausedGPUs
	}
	for _, site := range s.Sites {
		for i := range site.Pools {
			b.addPool(&site.Pools[i])
		}
	}
	for _, block := range s.Blocks {
		b.addBlock(block)
	}
	for i := range jobs {
		if b.jobs[i] = (job{Job: &s.Jobs[i], known: jobs[i]}); s.Jobs[i].Running != nil {
			b.addRunning(&b.jobs[i])
		}
		if s.Jobs[i].Booked != nil {
			b.addBlock(*rules.Settled()[s.Jobs[i].ID].Block)
			b.useCaps(&b.jobs[i])
		}
	}
	return b, nil
}

func (b *Board) addPool(from *model.Pool) {
	if from.Rent != nil {
		return
	}
	p := &pool{Pool: from, speed: b.snapshot.GPUTypes[from.GPUType].Speed}
	for r, rack := range from.Racks {
		for _, name := range rack.Nodes {
			b.nodes[name] = &node{name: name, pool: p, rack: r, down: never}
			p.nodes = append(p.nodes, b.nodes[name])
		}
	}
	b.pools = append(b.pools, p)
}

func (b *Board) addBlock(block model.Block) {
	slot := time.Duration(b.snapshot.Policy.Slot)
	s := span{from: int(max(0, block.From.Sub(b.snapshot.Now)) / slot), until: b.slotAt(block.Until), whole: block.GPUs == 0}
	for _, name := range block.Nodes {
		if n := b.nodes[name]; n != nil && s.from < s.until {
			s.gpus = cmp.Or(block.GPUs, n.pool.GPUsPerNode)
			if n.blocks = append(n.blocks, s); block.Kills {
				n.down = min(n.down, s.from)
			}
		}
	}
}

func (b *Board) addRunning(j *job) {
	b.useCaps(j)
	for _, name := range j.Running.Nodes {
		if n := b.nodes[name]; n != nil {
			j.on, n.holders = append(j.on, n), append(n.holders, j)
		}
	}
	if j.on == nil {
		return
	}
	j.ends, j.surely, j.firstPause = b.length(j, j.on[0].pool), never, never
	if j.Limit > 0 && !j.Running.Since.IsZero() && j.Limit < model.Duration(300*24*time.Hour) {
		j.surely = max(j.ends, b.slotAt(j.Running.Since.Add(time.Duration(j.Limit))))
	}
	j.frees = j.ends
	if leaving, settled := b.rules.Settled()[j.ID]; settled {
		j.frees = b.slotAt(leaving.Frees)
		j.surely = j.frees
	} else if j.Checkpoint && j.known.Pausable && (j.Deadline.IsZero() || j.known.Before != nil && !j.known.Before.Pause.IsZero()) {
		j.firstPause = b.slotAt(j.ProtectedUntil())
	}
}

func (b *Board) slots(d model.Duration) int { return b.slotsOf(d.Hours()) }

func (b *Board) slotsOf(hours float64) int {
	return int(min(never, max(0, math.Ceil(hours/b.snapshot.Policy.Slot.Hours()-1e-9))))
}

// slotAt returns the first slot that begins at or after a time.
func (b *Board) slotAt(t time.Time) int { return b.slotsOf(t.Sub(b.snapshot.Now).Hours()) }

func (b *Board) time(slot int) time.Time {
	return b.snapshot.Now.Add(time.Duration(slot) * time.Duration(b.snapshot.Policy.Slot))
}

func (b *Board) hours(slots int) float64 { return float64(slots) * b.snapshot.Policy.Slot.Hours() }

// length returns the slots that a job's work takes in a pool, with a restart that it owes.
func (b *Board) length(j *job, p *pool) int {
	length := max(1, b.slotsOf(j.Work.Hours()/p.speed))
	if j.Resuming {
		length += b.restart
	}
	return length
}

func (b *Board) useCaps(j *job) {
	for _, name := range j.Caps {
		b.capsUsed[name] = [2]int{b.capsUsed[name][0] + j.GPUs(), b.capsUsed[name][1] + 1}
	}
}

// mayStart reports whether a waiting job is free to be booked in a pool.
func (b *Board) mayStart(j *job, p *pool) bool {
	if j.Running != nil || j.Booked != nil || len(j.After) > 0 || !slices.Contains(j.known.Pools, p.Name) {
		return false
	}
	return b.rules.Objection(j.Job, p.Name) == "" && !b.isAtCap(j)
}

func (b *Board) isAtCap(j *job) bool {
	return slices.ContainsFunc(j.Caps, func(name string) bool {
		used := b.capsUsed[name]
		return !b.snapshot.Caps[name].Allows(used[0]+j.GPUs(), used[1]+1)
	})
}

// open reports whether a new run of a job may ever use a node.
func (b *Board) open(j *job, n *node) bool { return !n.headroom && b.rules.MayUse(j.Job, n.name) }

// pause books a running job's pause, unless it is forecast to have ended by then, or the plan does not reach so far.
func (b *Board) pause(j *job, slot int, reason string) {
	if slot >= min(j.ends, b.horizon) || j.Preempted != nil || j.Booked != nil && j.frees <= slot+b.checkpoint {
		return
	}
	if j.Booked == nil {
		b.pausesLeft -= j.GPUs()
	}
	j.Booked, j.frees = &model.Booking{Pause: b.time(slot), Reason: reason}, slot+b.checkpoint
	j.surely = j.frees
}

// free returns the GPUs of a node that no running job holds and no small booking takes.
func (n *node) free() int {
	free := n.pool.GPUsPerNode - n.promised
	for _, h := range n.holders {
		free -= h.TakesIn(n.pool.Name)
	}
	return free
}

// clearOf returns the first start, from a given one, at which a run of some length and limit meets none of the spans.
func clearOf(spans []span, start, length, limit int) int {
	for moved := true; moved; {
		moved = false
		for _, s := range spans {
			if s.until > start && (s.from < start+length || s.whole && s.from < start+limit) {
				start, moved = s.until, true
			}
		}
	}
	return start
}

// pick returns a gang's nodes among candidates, of which the best come first, or nil. It takes the racks that have most.
func (b *Board) pick(j *job, candidates []*node) []*node {
	if len(candidates) < j.Nodes {
		return nil
	}
	p := candidates[0].pool
	if most := b.rules.MostRacks(j.Job, p.Name); most < min(j.Nodes, len(p.Racks)) {
		counts, racks := make([]int, len(p.Racks)), []int{}
		for _, n := range candidates {
			if counts[n.rack]++; counts[n.rack] == 1 {
				racks = append(racks, n.rack)
			}
		}
		slices.SortStableFunc(racks, func(x, y int) int { return min(counts[y], j.Nodes) - min(counts[x], j.Nodes) })
		racks = racks[:min(most, len(racks))]
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(n *node) bool { return !slices.Contains(racks, n.rack) })
	}
	if len(candidates) < j.Nodes {
		return nil
	}
	return candidates[:j.Nodes]
}

func namesOf(nodes []*node) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.name
	}
	slices.Sort(names)
	return names
}

func clock(t time.Time) string { return t.UTC().Format("Jan 2 15:04 MST") }
