package view

import (
	"cmp"
	"slices"

	"dayahead/model"
)

// For returns the timeline for a caller who may see only some teams' jobs. Other jobs keep their nodes and times, but
// lose all that tells whose they are.
func (t *Timeline) For(sees func(team string) bool) *Timeline {
	limited := *t
	limited.Jobs = slices.Clone(t.Jobs)
	for i, j := range t.Jobs {
		if !sees(j.Team) {
			limited.Jobs[i] = Job{
				Class: j.Class, GPUs: j.GPUs, Running: j.Running, Pause: j.Pause, Freed: j.Freed,
				Preempted: j.Preempted, Planned: j.Planned, Expected: j.Expected, Stop: j.Stop,
			}
		}
	}
	limited.LeftAlone = slices.DeleteFunc(slices.Clone(t.LeftAlone), func(l model.LeftAlone) bool { return l.Kind == "job" })
	// A reason is free text, which may name a job or a reservation. Only a first word such as "down" is kept.
	for i, l := range limited.LeftAlone {
		limited.LeftAlone[i].Reason = cmp.Or(downReason.FindString(l.Reason), "an operator can see why")
	}
	limited.Blocks = slices.Clone(t.Blocks)
	for i, b := range t.Blocks {
		limited.Blocks[i].Reason = downReason.FindString(b.Reason)
	}
	return &limited
}
