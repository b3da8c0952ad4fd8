package steer

// urgency is one of the eight levels into which steering sorts waiting jobs. A job is boosted if it would otherwise wait
// behind a job of a lower level. Within a level, the scheduler's own priority decides.
type urgency int64

// The levels, from the lowest. The durations are the defaults of [timing].
//
// Jobs with a deadline go before all that have none, even those planned for sooner. The plan cannot see the deadlines
// of jobs that are yet to come, and any job that starts now may have to be paused for them.
const (
	notUrgent     urgency = iota // The job keeps its own priority.
	turnIsNext                   // Under budgets, it is next in line among the jobs of its size.
	startsSoon                   // It is planned to start within 30 minutes.
	startsNow                    // It is planned to start now.
	deadlineAhead                // It has a deadline, and is planned to start within 4 hours.
	deadlineSoon                 // It has a deadline, and is planned to start within 30 minutes.
	deadlineNow                  // It has a deadline, and is planned to start now.
	mostUrgent                   // Jobs are being paused for it, or it is about to miss its deadline.
)

// resuming is the level of a paused job that can have no reservation. It goes before every job without a deadline,
// since one of those would otherwise take the nodes on which it is to resume.
const resuming = deadlineAhead

// urgencyOf returns the level of a waiting job. The first case that fits decides. releasedWithin(j, d) says that the plan
// lets the job start at most d from now.
func (r *round) urgencyOf(j *job) urgency {
	soon := r.lookAhead
	if j.Observed.Steering.Boost != 0 {
		soon *= keepFactor // A job keeps its boost if the plan puts it off a little, which spares writes.
	}
	hasDeadline := j.hasDeadline()
	pausesOthers := len(j.toPause) > 0
	switch {
	case j.nextInLine && j.plannedPool == nil:
		return turnIsNext
	case r.resumesByBoost(j) && !hasDeadline && !r.isBehindJobAtRisk(j):
		return resuming
	// A job keeps its place if it has no planned run, or is behind a job that risks being cancelled at its deadline.
	// So does an open-ended one, with no time limit, deadline, budget or booking, unless others are paused for it.
	case j.plannedPool == nil || r.isBehindJobAtRisk(j) || j.isOpenEnded() && !pausesOthers:
		return notUrgent
	case pausesOthers || hasDeadline && r.isAboutToMissDeadline(j):
		return mostUrgent
	case hasDeadline && r.releasedWithin(j, 0):
		return deadlineNow
	case hasDeadline && r.releasedWithin(j, soon):
		return deadlineSoon
	case hasDeadline && r.releasedWithin(j, r.deadlineLookAhead):
		return deadlineAhead
	case r.releasedWithin(j, 0):
		return startsNow
	case r.releasedWithin(j, soon):
		return startsSoon
	case j.nextInLine:
		return turnIsNext
	}
	return notUrgent
}

// isAboutToMissDeadline reports whether a job with a deadline is planned to start soon, and has only a few slots left in which it can.
func (r *round) isAboutToMissDeadline(j *job) bool {
	spare := j.Planned.Deadline.Sub(r.Now) - j.runLength()
	return r.releasedWithin(j, r.lookAhead) && spare < lastMomentSlots*r.slotLength
}
