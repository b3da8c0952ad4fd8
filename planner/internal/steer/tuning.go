package steer

import (
	"math"
	"time"
)

const (
	// reactionTime is how long a scheduler may take to start a job, or the planner to come round again, however short the slot.
	reactionTime = 2 * time.Minute
	// keepFactor makes a lever easier to keep than to get, so that a small change of the plan causes no write. For a job
	// that has its boost or placement already, it multiplies timing.lookAhead. For one with a boost, it also multiplies
	// the length of the line.
	keepFactor = 2
	// longestHoldLimit bounds timing.longestHold for long slots, so that jobs are soon free again if Dayahead stops.
	longestHoldLimit = 45 * time.Minute
)

// Boosts.
const (
	// A job whose deadline leaves fewer than lastMomentSlots beyond its run time has the highest urgency.
	lastMomentSlots = 3
	// lineLength is how many of a cluster's waiting jobs are ordered by their delay ratios. The rest keep their priorities.
	lineLength = 32
	// Those jobs have lineLevels levels of urgency. The lowest is for leastDelayRatio, which by default is that of a new job of
	// about 40 days, and the highest for 12 million times as much.
	lineLevels        = 48
	levelsPerDoubling = 2
	leastDelayRatio   = 1e-4
	// nextInLinePerSize is how many waiting jobs of each size are boosted under budgets, for the GPUs that come free before the next tick.
	nextInLinePerSize = 4
	// Each level of urgency takes one of stepsInRankGap steps of the priority between a job's QOS and the next higher one.
	// So the highest boost, of 54 steps, uses about a ninth of that gap, and stays below the higher QOS's jobs that are yet to come.
	stepsInRankGap = 512
	// A priority is taken to drift by 1 part in driftDivisor, about a step of fair share among some twenty users. mostDrift
	// bounds that where priorities are huge, as under Slurm's priority/basic.
	driftDivisor = 16
	mostDrift    = 1000
	// mostBoost keeps every job behind the dead-man switch, whose nice is -1,000,000,000. mostPriority is Slurm's highest,
	// which under priority/basic is only some 65,000 above the first job's.
	mostBoost    = 500_000_000
	mostPriority = math.MaxUint32 - 2
)

// Reservations.
const (
	// A gang of manyNodes or more, or of one in manyNodesPoolDivisor of its pool's nodes, gets a reservation as
	// soon as it is planned, if it has a deadline or its scheduler keeps no nodes for it.
	manyNodes            = 9
	manyNodesPoolDivisor = 4
	// A job that is to start within aboutToStartSlots keeps a reservation that it no longer qualifies for.
	aboutToStartSlots = 2
	// A reservation is renewed unless it outlasts the job's start by more than its length divided by reservationRenewalDivisor.
	reservationRenewalDivisor = 3
)

// The start of a job that rents for a deadline is put off as long as its margin allows. For that, the margin counts only
// up to the job's run time divided by rentMarginDivisor, since a short run has little to overrun.
const rentMarginDivisor = 4

// timing has the durations that steering goes by. They scale with the schedule. The figures in the comments are for the
// defaults: a cycle of 30 minutes, a tick of 1 minute, a slot of 5 minutes and a horizon of 24 hours.
type timing struct {
	slotLength time.Duration
	// lookAhead (30 minutes) is how long before a planned start the job is boosted and placed.
	lookAhead time.Duration
	// reservationLength (15 minutes) is how long a reservation lasts.
	reservationLength time.Duration
	// A hold ends between shortestHold (5 minutes) and longestHold (45 minutes) from now.
	// It is renewed when less than renewHoldWhenLeft (10 minutes) is left.
	shortestHold, longestHold, renewHoldWhenLeft time.Duration
	// deadlineLookAhead (4 hours) is how long before its planned start a job with a deadline goes ahead of jobs without one.
	deadlineLookAhead time.Duration
	// resumeLookAhead (4 hours) is how long before its planned start a paused job gets a reservation.
	resumeLookAhead time.Duration
	// copyLead (2 hours) is how long before a planned start the copy of the job's data should be done, since room mostly
	// comes sooner than forecast.
	copyLead time.Duration
	// A job with less slack before its deadline than reserveSlack (1 hour) gets a reservation.
	// A new one with less than replanSlack (30 minutes) is planned at once.
	reserveSlack, replanSlack time.Duration
	// headroomStep (10 minutes) is how much further ahead than necessary the headroom's reservation is put, so that it need not move at every tick.
	headroomStep time.Duration
}

func timingOf(v *View) timing {
	slot := time.Duration(v.Snapshot.Policy.Slot)
	// Ticks replan once a slot, so a rare cycle is no reason to steer further ahead than six slots.
	lookAhead := 6 * slot
	if v.Cycle > 0 {
		lookAhead = min(lookAhead, max(v.Cycle, 2*slot))
	}
	// The longer durations depend on how long jobs run, which the horizon tells best. unit is 30 minutes by default.
	unit := max(lookAhead, time.Duration(v.Snapshot.Policy.Horizon)/48)
	// A hold of at least nine ticks is renewed with two left, so one missed tick does not let it lapse.
	longestHold := max(min(lookAhead*3/2, longestHoldLimit), 9*v.Tick, reactionTime)
	return timing{
		slotLength:        slot,
		lookAhead:         lookAhead,
		reservationLength: max(lookAhead/2, reactionTime),
		shortestHold:      max(slot, 3*v.Tick, reactionTime/2),
		longestHold:       longestHold,
		renewHoldWhenLeft: longestHold * 2 / 9,
		deadlineLookAhead: 8 * unit,
		resumeLookAhead:   8 * unit,
		copyLead:          4 * unit,
		reserveSlack:      2 * unit,
		replanSlack:       unit,
		headroomStep:      max(2*slot, 3*v.Tick),
	}
}

// ReplanSlack returns the slack before its deadline below which a new job should be planned at once, and not in the next slot.
func (v *View) ReplanSlack() time.Duration { return timingOf(v).replanSlack }
