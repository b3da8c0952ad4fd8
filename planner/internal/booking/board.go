package booking

import (
	"cmp"
	"slices"
	"time"

	"dayahead/internal/caps"
	"dayahead/internal/slot"
	"dayahead/model"
)

const never = slot.Never

// Job is what the planner knows of a job beyond its fields in the snapshot.
type Job struct {
	// Pools are the site's own pools in which a reservation can start the job, with no copy of data and no placement.
	Pools []string
	// Pausable is set if steering may pause the job.
	Pausable bool
	// Weight is the job's weight from 0 to 1, without the part that makes up for its class's prices.
	Weight float64
	// Paused is when Dayahead signalled the job to pause. It is zero if the job has run since, or was never paused.
	Paused time.Time
	// Before is the job's booking in the previous snapshot, or nil.
	Before *model.Booking
	// PauseUnderWay is set if another job on the nodes of Before has been signalled to make room, and is writing its checkpoint.
	PauseUnderWay bool
	// Preemptible says when and how the scheduler may preempt the job. It matters only for a job in some [Victims].
	Preemptible model.Preemptible
}

// Board is the site's own nodes in one snapshot, with the jobs that run on them and the bookings made so far.
// Rented pools are left out. Its exported methods write their bookings into the snapshot.
type Board struct {
	snapshot *model.Snapshot
	rules    *model.Problem
	grid     slot.Grid
	// jobs has the same order as the snapshot's.
	jobs  []job
	pools []*pool
	nodes map[string]*node

	// These three are the policy's, in slots.
	horizon, checkpoint, restart int
	// pausableGPUs is what the spending limit on pauses still allows.
	pausableGPUs int
	// capsUsed counts the jobs that run or are booked.
	capsUsed caps.Usage
}

// job is a snapshot's job on the board. The fields after known are set only for one that runs on the site's own nodes.
type job struct {
	*model.Job
	known  Job
	runsOn []*node
	// forecastEnd is the slot at which the job's forecast work is done.
	forecastEnd int
	// likelyGone is when the job is expected to leave its nodes: forecastEnd, or the end of a booked pause's checkpoint.
	likelyGone int
	// surelyGone is when the job must have left its nodes, whatever its run time: at its time limit, or after a booked pause.
	surelyGone int
	// firstPause is the first slot in which the job may be paused, or never.
	firstPause int
}

type pool struct {
	*model.Pool
	// speed is that of the pool's GPU type: the hours of work done in an hour.
	speed float64
	nodes []*node
}

type node struct {
	name string
	pool *pool
	// rack is an index into the pool's Racks.
	rack    int
	running []*job
	blocks  []span
	// gangRuns are the runs that have been booked here for gangs.
	gangRuns []span
	// bookedGPUs is what the bookings of Fill and Pack take of the node, from now on.
	bookedGPUs int
	// headroom is set if the node is kept for short jobs.
	headroom bool
	// downAt is the first slot of a block that kills the node's jobs, or never.
	downAt int
}

// span is a time for which some GPUs of a node are taken by a block or a gang. It does not include the slot until.
type span struct {
	from, until, gpus int
	// wholeNode is set for a reservation of the node, which keeps off any job whose time limit reaches it.
	wholeNode bool
	// gang is nil for a block.
	gang *job
}

// meets reports whether the span is in the way of a run from start, with a forecast length and a time limit.
func (s span) meets(start, length, limit int) bool {
	return s.until > start && (s.from < start+length || s.wholeNode && s.from < start+limit)
}

// New lays out a valid snapshot, whose only bookings may be those of [Board.Preemptions].
// jobs has an element for each of the snapshot's jobs, in the same order.
func New(s *model.Snapshot, jobs []Job) (*Board, error) {
	rules, err := model.NewProblem(*s)
	if err != nil {
		return nil, err
	}
	grid := slot.GridOf(s)
	b := &Board{
		snapshot:     s,
		rules:        rules,
		grid:         grid,
		jobs:         make([]job, len(jobs)),
		nodes:        map[string]*node{},
		horizon:      grid.Horizon(),
		checkpoint:   grid.Count(s.Policy.Pause.Checkpoint),
		restart:      grid.Count(s.Policy.Pause.Restart),
		pausableGPUs: never,
		capsUsed:     caps.Usage{},
	}
	if _, left := rules.Left(); left.PausedGPUs != nil {
		b.pausableGPUs = *left.PausedGPUs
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
		j := &b.jobs[i]
		*j = job{Job: &s.Jobs[i], known: jobs[i]}
		if j.Running != nil {
			b.addRunning(j)
		}
		if j.Booked != nil {
			b.addBlock(*rules.Settled()[j.ID].Block)
			b.capsUsed.Add(j.Job)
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
			b.nodes[name] = &node{name: name, pool: p, rack: r, downAt: never}
			p.nodes = append(p.nodes, b.nodes[name])
		}
	}
	b.pools = append(b.pools, p)
}

func (b *Board) addBlock(block model.Block) {
	s := span{from: b.grid.Containing(block.From), until: b.grid.AtOrAfter(block.Until), wholeNode: block.GPUs == 0}
	for _, name := range block.Nodes {
		n := b.nodes[name]
		if n == nil || s.from >= s.until {
			continue
		}
		s.gpus = cmp.Or(block.GPUs, n.pool.GPUsPerNode)
		n.blocks = append(n.blocks, s)
		if block.Kills {
			n.downAt = min(n.downAt, s.from)
		}
	}
}

// addRunning puts a running job on its nodes, and works out when it leaves them and when it may be paused.
func (b *Board) addRunning(j *job) {
	b.capsUsed.Add(j.Job)
	for _, name := range j.Running.Nodes {
		if n := b.nodes[name]; n != nil {
			j.runsOn = append(j.runsOn, n)
			n.running = append(n.running, j)
		}
	}
	if j.runsOn == nil {
		return
	}
	j.forecastEnd = b.runLength(j, j.runsOn[0].pool)
	j.likelyGone = j.forecastEnd
	j.surelyGone = never
	j.firstPause = never
	if j.Limit > 0 && j.Limit < longestRealLimit && !j.Running.Since.IsZero() {
		j.surelyGone = max(j.forecastEnd, b.grid.AtOrAfter(j.Running.Since.Add(time.Duration(j.Limit))))
	}
	// A drain or an expected preemption has already decided when this job leaves.
	if leaving, settled := b.rules.Settled()[j.ID]; settled {
		j.likelyGone = b.grid.AtOrAfter(leaving.Frees)
		j.surelyGone = j.likelyGone
		return
	}
	// A job with a deadline gets no new pause, but keeps one that the previous snapshot booked.
	hadPause := j.known.Before != nil && !j.known.Before.Pause.IsZero()
	if j.Checkpoint && j.known.Pausable && (j.Deadline.IsZero() || hadPause) {
		j.firstPause = b.grid.AtOrAfter(j.ProtectedUntil())
	}
}

// runLength returns the slots that a job's remaining work takes in a pool, with the restart if it resumes from a checkpoint.
func (b *Board) runLength(j *job, p *pool) int {
	length := max(1, b.grid.CountHours(j.Work.Hours()/p.speed))
	if j.Resuming {
		length += b.restart
	}
	return length
}

// mayBook reports whether a job waits, has no booking yet, and is allowed to start in a pool.
func (b *Board) mayBook(j *job, p *pool) bool {
	if j.Running != nil || j.Booked != nil || len(j.After) > 0 || !slices.Contains(j.known.Pools, p.Name) {
		return false
	}
	return b.rules.Objection(j.Job, p.Name) == "" && !b.isAtCap(j)
}

// IsAtCap reports whether the jobs that run or are booked leave a job no room in one of its caps. index is the job's in the snapshot.
func (b *Board) IsAtCap(index int) bool { return b.isAtCap(&b.jobs[index]) }

func (b *Board) isAtCap(j *job) bool { return !b.capsUsed.HasRoom(j.Job, b.snapshot.Caps) }

// mayUse reports whether a new run of a job may use a node at all, however busy the node is.
func (b *Board) mayUse(j *job, n *node) bool { return !n.headroom && b.rules.MayUse(j.Job, n.name) }

// bookPause books a running job's pause for a slot. It does nothing if the job is forecast to have ended by then,
// if the slot is past the horizon, if the job is to be preempted, or if it has a pause that is no later.
func (b *Board) bookPause(j *job, at int, reason string) {
	gone := at + b.checkpoint
	if at >= min(j.forecastEnd, b.horizon) || j.Preempted != nil || j.Booked != nil && j.likelyGone <= gone {
		return
	}
	if j.Booked == nil {
		b.pausableGPUs -= j.GPUs()
	}
	j.Booked = &model.Booking{Pause: b.grid.Time(at), Reason: reason}
	j.likelyGone = gone
	j.surelyGone = gone
}

// formatTime is for the reasons of bookings.
func formatTime(t time.Time) string { return t.UTC().Format("Jan 2 15:04 MST") }
