package view

import (
	"cmp"
	"regexp"
	"slices"

	"dayahead/model"
)

// blockKind matches the first words of a block's reason, where they say what kind of block it is and name nobody.
var blockKind = regexp.MustCompile(downReason.String() + `|^(maintenance|reservation|Dayahead has reserved them)`)

// causeWithheld stands in for a reason of which nothing may be shown.
const causeWithheld = "an operator can see why"

// For returns the timeline for a caller who may see only some teams' jobs. Other jobs keep their nodes and times, but
// lose all that tells whose they are.
func (t *Timeline) For(sees func(team string) bool) *Timeline {
	limited := *t
	limited.Jobs = slices.Clone(t.Jobs)
	for i, j := range t.Jobs {
		if !sees(j.Team) {
			limited.Jobs[i] = Job{
				Class: j.Class, GPUs: j.GPUs, Running: j.Running, Pause: j.Pause, Freed: j.Freed, FreedAlone: j.FreedAlone,
				Preempted: j.Preempted, Planned: j.Planned, Expected: j.Expected, Stop: j.Stop, Since: j.Since,
			}
		}
	}
	limited.NewJobs = slices.DeleteFunc(slices.Clone(t.NewJobs), func(j Job) bool { return !sees(j.Team) })
	limited.LeftAlone = slices.DeleteFunc(slices.Clone(t.LeftAlone), func(l model.LeftAlone) bool { return l.Kind == "job" })
	// A reason is free text, which may name a job or a reservation. Only a first word such as "down" is kept.
	for i, l := range limited.LeftAlone {
		limited.LeftAlone[i].Reason = cmp.Or(blockKind.FindString(l.Reason), causeWithheld)
	}
	limited.Blocks = slices.Clone(t.Blocks)
	for i, b := range t.Blocks {
		limited.Blocks[i].Reason = blockKind.FindString(b.Reason)
	}
	return &limited
}
