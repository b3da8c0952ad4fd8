package booking

import (
	"cmp"
	"slices"
	"time"

	"dayahead/internal/caps"
	"dayahead/internal/slot"
	"dayahead/model"
)

// never is a slot later than any that matters. It also stands for a number without a limit.
const never = slot.Never

// Job is what the planner knows of a job beyond its fields in the snapshot.
type Job struct {
	// BookablePools are the site's own pools in which a reservation can start the job, with no copy of data and no placement.
	BookablePools []string
	// Pausable is set if steering may pause the job.
	Pausable bool
	// Weight is the job's weight, from 0 to 1.
	Weight float64
	// PausedAt is when Dayahead signalled the job to pause. It is zero if the job has run since, or was never paused.
	PausedAt time.Time
	// LastBooking is the job's booking in the previous snapshot, or nil.
	LastBooking *model.Booking
	// PauseUnderWay is set if another job on the nodes of LastBooking has been signalled to make room, and is writing its checkpoint.
	PauseUnderWay bool
	// Preemptible says when and how the scheduler may preempt the job. It matters only for a job in some [Victims].
	Preemptible model.Preemptible
}

// Board is the site's own nodes in one snapshot, with the jobs that run on them and the bookings made so far.
// Rented pools are left out. Its exported methods write their bookings into the snapshot.
type Board struct {
	snapshot *model.Snapshot
	// rules is the snapshot in the model's checked form, which says where a job may run.
	rules *model.Problem
	// grid converts between times and slots. Slot 0 begins at the snapshot's Now.
	grid slot.Grid
	// jobs has the same order as the snapshot's.
	jobs  []job
	pools []*pool
	nodes map[string]*node

	// horizonSlots is how far the plan looks ahead. checkpointSlots is how long a paused job keeps its nodes,
	// and restartSlots how long its next run takes to load the checkpoint.
	horizonSlots, checkpointSlots, restartSlots int
	// pausableGPUsLeft is how many more GPUs the spending limit allows to be paused. It starts at never if there is no limit.
	pausableGPUsLeft int
	// capsUsed counts the jobs that run or are booked.
	capsUsed caps.Usage
}

// job is a snapshot's job on the board. The fields after facts are set only for one that runs on the site's own nodes.
type job struct {
	*model.Job
	facts  Job
	runsOn []*node
	// forecastEndSlot is the slot at which the job's forecast work is done.
	forecastEndSlot int
	// likelyLeaveSlot is when the job is expected to leave its nodes: forecastEndSlot, unless it is paused or preempted.
	likelyLeaveSlot int
	// latestLeaveSlot is when the job must have left its nodes, whatever its run time: at its time limit, or after a booked pause.
	latestLeaveSlot int
	// firstPauseSlot is the first slot in which the job may be paused, or never.
	firstPauseSlot int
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
	gangRuns  []span
	occupants []occupant
	// booked are the jobs that Fill and Pack have booked here. They count from now on.
	booked []*job
	// headroom is set if the node is kept for short jobs.
	headroom bool
	// downSlot is the first slot of a block that kills the node's jobs, or never.
	downSlot int
}

// span is a range of slots in which a block or a gang takes some GPUs of a node. It does not include the slot until.
type span struct {
	from, until, gpus int
	// wholeNode is set for a reservation of the node, which keeps off any job whose time limit reaches it.
	wholeNode bool
	// gang is nil for a block.
	gang *job
}

// meets reports whether the span is in the way of a run that begins in the slot start. length is the run's forecast
// and limit its time limit, both in slots.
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
		snapshot:         s,
		rules:            rules,
		grid:             grid,
		jobs:             make([]job, len(jobs)),
		nodes:            map[string]*node{},
		horizonSlots:     grid.Horizon(),
		checkpointSlots:  grid.Count(s.Policy.Pause.Checkpoint),
		restartSlots:     grid.Count(s.Policy.Pause.Restart),
		pausableGPUsLeft: never,
		capsUsed:         caps.Usage{},
	}
	if _, left := rules.Left(); left.PausedGPUs != nil {
		b.pausableGPUsLeft = *left.PausedGPUs
	}
	for _, site := range s.Sites {
		for i := range site.Pools {
			b.addPool(&site.Pools[i])
		}
	}
	for _, block := range s.Blocks {
		b.addBlock(block)
	}
	for _, o := range s.Occupants {
		b.addOccupant(o)
	}
	for i := range jobs {
		j := &b.jobs[i]
		*j = job{Job: &s.Jobs[i], facts: jobs[i]}
		if j.Running != nil {
			b.addRunning(j)
		}
		if j.runsOn != nil && j.wantsWholeRacks(j.runsOn[0].pool) {
			blockRacks(j.runsOn, span{until: j.likelyLeaveSlot})
		}
		if j.Booked != nil {
			// The model gives a booked run's nodes and time in the form of a block and an occupant.
			b.addBlock(*rules.Settled()[j.ID].Block)
			b.addOccupant(*rules.Settled()[j.ID].Occupant)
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
			b.nodes[name] = &node{name: name, pool: p, rack: r, downSlot: never}
			p.nodes = append(p.nodes, b.nodes[name])
		}
	}
	b.pools = append(b.pools, p)
}

func (b *Board) addBlock(block model.Block) {
	// A block of 0 GPUs takes its nodes whole.
	s := span{from: b.grid.Containing(block.From), until: b.grid.AtOrAfter(block.Until), wholeNode: block.GPUs == 0}
	for _, name := range block.Nodes {
		n := b.nodes[name]
		if n == nil || s.from >= s.until {
			continue
		}
		s.gpus = cmp.Or(block.GPUs, n.pool.GPUsPerNode)
		n.blocks = append(n.blocks, s)
		if block.Kills {
			n.downSlot = min(n.downSlot, s.from)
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
	j.forecastEndSlot = b.runSlots(j, j.runsOn[0].pool)
	j.likelyLeaveSlot = j.forecastEndSlot
	j.latestLeaveSlot = never
	j.firstPauseSlot = never
	if j.Limit > 0 && j.Limit < longestRealLimit && !j.Running.Since.IsZero() {
		j.latestLeaveSlot = max(j.forecastEndSlot, b.grid.AtOrAfter(j.Running.Since.Add(time.Duration(j.Limit))))
	}
	// A drain or an expected preemption has already decided when this job leaves.
	if leaving, settled := b.rules.Settled()[j.ID]; settled {
		j.likelyLeaveSlot = b.grid.AtOrAfter(leaving.Frees)
		j.latestLeaveSlot = j.likelyLeaveSlot
		return
	}
	// A job with a deadline gets no new pause, but keeps one that the previous snapshot booked.
	hadPause := j.facts.LastBooking != nil && !j.facts.LastBooking.Pause.IsZero()
	if j.Checkpoint && j.facts.Pausable && (j.Deadline.IsZero() || hadPause) {
		j.firstPauseSlot = b.grid.AtOrAfter(j.ProtectedUntil())
	}
}

// runSlots returns the slots that a job's remaining work takes in a pool, with the restart if it resumes from a checkpoint.
func (b *Board) runSlots(j *job, p *pool) int {
	length := max(1, b.grid.CountHours(j.Work.Hours()/p.speed))
	if j.Resuming {
		length += b.restartSlots
	}
	return length
}

// mayBook reports whether a job waits, has no booking yet, and is allowed to start in a pool.
func (b *Board) mayBook(j *job, p *pool) bool {
	if j.Running != nil || j.Booked != nil || len(j.After) > 0 || !slices.Contains(j.facts.BookablePools, p.Name) {
		return false
	}
	// Objection is empty if no rule keeps the job out of the pool.
	return b.rules.Objection(j.Job, p.Name) == "" && !b.isAtCap(j) && !j.wantsWholeRacks(p)
}

// IsAtCap reports whether the jobs that run or are booked leave a job no room in one of its caps. index is the job's in the snapshot.
func (b *Board) IsAtCap(index int) bool { return b.isAtCap(&b.jobs[index]) }

func (b *Board) isAtCap(j *job) bool { return !b.capsUsed.HasRoom(j.Job, b.snapshot.Caps) }

// mayUse reports whether a new run of a job may use a node at all, however busy the node is.
func (b *Board) mayUse(j *job, n *node) bool {
	return !n.headroom && b.rules.MayUse(j.Job, n.name) && n.hasResources(j)
}

// bookPause books a running job's pause for a slot. It does nothing if the job is forecast to have ended by then,
// if the slot is past the horizon, if the job is to be preempted, or if a pause is already booked for that slot or sooner.
func (b *Board) bookPause(j *job, at int, reason string) {
	gone := at + b.checkpointSlots
	if at >= min(j.forecastEndSlot, b.horizonSlots) || j.Preempted != nil || j.Booked != nil && j.likelyLeaveSlot <= gone {
		return
	}
	if j.Booked == nil {
		b.pausableGPUsLeft -= j.GPUs()
	}
	j.Booked = &model.Booking{Pause: b.grid.Time(at), Reason: reason}
	j.likelyLeaveSlot = gone
	j.latestLeaveSlot = gone
}

// formatTime is for the reasons of bookings.
func formatTime(t time.Time) string { return t.UTC().Format("Jan 2 15:04 MST") }
