package policy

import (
	"cmp"
	"time"

	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/times"
)

// precedence says which of a team's jobs its budget serves first. Less is sooner.
type precedence int

const (
	// shortOrDue is a short job, or one with a deadline that it can still meet.
	shortOrDue precedence = iota
	// runningInTurn is a running job that has not had a whole turn yet, or a running large gang.
	runningInTurn
	// starving is a waiting job that has used up its patience.
	starving
	// runningPastTurn is any other running job, and waiting any other waiting one.
	runningPastTurn
	waiting
)

// precedenceIn returns the job's precedence, given the length of a turn.
func (c *candidate) precedenceIn(turn time.Duration) precedence {
	running := c.Job.Running != nil
	switch {
	case settings.IsShort(&c.policy.Config.Sharing, c.Observed) || c.canMeetDeadline():
		return shortOrDue
	case running && (c.Now.Sub(c.Started()) < turn || c.isLargeGang()):
		return runningInTurn
	case running:
		return runningPastTurn
	case c.starvation() >= 1: // starvation is the share of its patience that the job has used.
		return starving
	}
	return waiting
}

// canMeetDeadline reports whether the job has a deadline, and would meet it if it ran from now on its fastest GPUs.
func (c *candidate) canMeetDeadline() bool {
	end := c.policy.Fleet.SnapshotWithoutJobs.Now.Add(times.Scale(time.Duration(c.Job.Work), 1/c.Speed.Fastest))
	return !end.After(c.Job.Deadline) // Without a deadline this is false, since end is after the zero time.
}

// teamOrder puts first the job that its team's budget serves first:
//  1. by precedence;
//  2. a running job before a waiting one;
//  3. of running jobs, the one that started last;
//  4. of waiting jobs with deadlines the earliest, and of starving ones the most starved;
//  5. by the scheduler's order, and then the most starved.
func teamOrder(a, b *candidate) int {
	aRuns, bRuns := a.Job.Running != nil, b.Job.Running != nil
	switch {
	case a.precedence != b.precedence:
		return cmp.Compare(a.precedence, b.precedence)
	case aRuns && bRuns:
		return b.Started().Compare(a.Started())
	case aRuns:
		return -1
	case bRuns:
		return 1
	case a.precedence == shortOrDue && !a.Job.Deadline.Equal(b.Job.Deadline):
		return a.Job.Deadline.Compare(b.Job.Deadline)
	case a.precedence == starving:
		return cmp.Compare(b.starvation(), a.starvation())
	}
	return cmp.Or(observed.PositionOf(b.Observed).Compare(observed.PositionOf(a.Observed)), cmp.Compare(b.starvation(), a.starvation()))
}
