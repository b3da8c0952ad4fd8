package policy

import (
	"cmp"
	"time"

	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/times"
)

// precedence is which of a team's jobs have the first call on its budget. Less is sooner.
type precedence int

const (
	pressed precedence = iota
	inItsTurn
	kept
	pastItsTurn
	queuing
)

func (d *candidate) precedenceIn(turn time.Duration) precedence {
	switch running := d.Job.Running != nil; {
	case settings.IsShort(&d.policy.Config.Sharing, d.Observed) || d.canBeOnTime():
		return pressed
	case running && d.Now.Sub(d.Started()) < turn, running && d.isLarge():
		return inItsTurn
	case running:
		return pastItsTurn
	case d.starved() >= 1:
		return kept
	}
	return queuing
}

// canBeOnTime reports whether the job has a deadline that it can still meet.
func (d *candidate) canBeOnTime() bool {
	return !d.policy.Fleet.Empty.Now.Add(times.Scale(time.Duration(d.Job.Work), 1/d.Speed.Fastest)).After(d.Job.Deadline)
}

// teamOrder goes by precedence, then by the site's priority. Running jobs go by their start, the latest first.
func teamOrder(a, b *candidate) int {
	waits := func(d *candidate) int {
		if d.Job.Running == nil {
			return 1
		}
		return 0
	}
	switch order := cmp.Or(cmp.Compare(a.precedence, b.precedence), waits(a)-waits(b)); {
	case order != 0:
		return order
	case a.Job.Running != nil:
		return b.Started().Compare(a.Started())
	case a.precedence == pressed && !a.Job.Deadline.Equal(b.Job.Deadline):
		return a.Job.Deadline.Compare(b.Job.Deadline)
	case a.precedence == kept:
		return cmp.Compare(b.starved(), a.starved())
	}
	return cmp.Or(observed.PositionOf(b.Observed).Compare(observed.PositionOf(a.Observed)), cmp.Compare(b.starved(), a.starved()))
}
