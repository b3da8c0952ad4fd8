package solver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/internal/words"
	"dayahead/model"
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/search"
)

// A place is a pool in which a job may start, and j is the index of a job.

// explainer words the reasons why waiting jobs do not start now.
type explainer struct {
	problem *dense.Problem
	rules   *model.Problem
	plan    *search.Assignment
	// capUse caches how much of each cap the plan uses, by slot.
	capUse map[int][]int
	// room is what is free now, and left what the plan's first starts leave of that.
	room, left *room
	// firstStarts has the job that starts first in each pool. It is nil until it is needed.
	firstStarts map[firstStartKey]int
}

// explain sets the Reason of each waiting job that does not start now, to the one main cause. entries are by job.
func explain(p *dense.Problem, rules *model.Problem, a *search.Assignment, entries []model.Entry) {
	e := explainer{problem: p, rules: rules, plan: a, capUse: map[int][]int{}, room: newRoom(p)}
	e.left = e.room.afterFirstStarts(a)
	for j, run := range a.Runs {
		if p.Jobs[j].Running == nil && run.Start != 0 {
			entries[j].Reason = e.reason(j, run)
		}
	}
}

// reason returns the main cause of a job's wait.
func (e *explainer) reason(j int, run search.Run) string {
	job, original := &e.problem.Jobs[j], &e.problem.Snapshot.Jobs[j]
	if original.NotBeforeReason != "" && original.NotBefore.After(e.problem.Snapshot.Now) {
		return original.NotBeforeReason
	}
	all := e.room.availabilityFor(job, run)
	if !all.fitsIfEmpty {
		return "it fits no pool: " + e.objections(j)
	}
	if reason := e.constraintReason(j, run); reason != "" {
		return reason
	}
	if run.Start != dense.None && run.Start == job.Mode(dense.None, run.Place).Earliest {
		return e.delayReason(j, run)
	}
	gang := words.Needs(original.Nodes, original.GPUsPerNode)
	switch {
	case run.Start == dense.None && original.NotBefore.After(e.problem.Snapshot.Now):
		return notBeforeReason(original)
	case all.fitsNow && all.nextBlock != nil && all.nextBlock.From < job.LimitSlots:
		return e.blockReason(original, all.nextBlock)
	case all.fitsNow:
		return e.takenReason(j, all, e.left.availabilityFor(job, run))
	case all.open == 0 && all.closedBy != nil:
		return fmt.Sprintf("every node that it may use is blocked now (%s)", reasonOf(all.closedBy))
	case all.gpus == 0:
		return "no GPU that it may use is free"
	case all.nodes < original.Nodes:
		return fmt.Sprintf("%s; there are %s, but %s", gang, words.Count(all.gpus, "free GPU"), words.Count(all.nodes, "such node"))
	case all.lacking != nil && all.lacking.Resource == dense.RackResource:
		return "GPUs are free, but not in a rack that it may share: it or another job wants whole racks"
	case all.lacking != nil:
		return "GPUs are free, but their nodes are short of " + model.ResourceWord(all.lacking.Resource)
	case all.segment > 1:
		return fmt.Sprintf("%s, in segments of %d in one rack; there are %s, but too few such segments", gang, all.segment, words.Count(all.nodes, "such node"))
	}
	return fmt.Sprintf("%s; there are %s, but in too many racks or pools", gang, words.Count(all.nodes, "such node"))
}

// takenReason says why a job waits although there is room for it now. all is that room, and left is what the
// plan's first starts leave of it.
func (e *explainer) takenReason(j int, all, left availability) string {
	if !left.fitsNow && left.lacking != nil && left.lacking.Resource != dense.RackResource {
		return "GPUs are free, but the jobs that start now leave their nodes short of " + model.ResourceWord(left.lacking.Resource)
	}
	free := "it could use " + words.Count(all.gpus, "free GPU")
	next := e.nextStart(j, left.fitsNow)
	switch {
	case next == dense.None:
		return free + ", but a start now would cost more than it gains"
	case left.fitsNow:
		start := e.problem.Grid.Time(e.plan.Runs[next].Start)
		return fmt.Sprintf("%s, but the plan keeps room for job %s from %s", free, e.problem.Snapshot.Jobs[next].ID, words.Time(start))
	}
	return fmt.Sprintf("%s, but the plan gives %d of them to the jobs that start now, such as job %s", free, all.gpus-left.gpus, e.problem.Snapshot.Jobs[next].ID)
}

// nextStart returns the other job that the plan starts first in one of a job's pools, or dense.None. If later is set, it
// looks only at the starts after now and before the job's own.
func (e *explainer) nextStart(j int, later bool) int {
	first, before := dense.None, e.plan.Runs[j].Start
	if e.firstStarts == nil {
		e.firstStarts = e.findFirstStarts()
	}
	for _, place := range e.problem.Jobs[j].Places {
		other, found := e.firstStarts[firstStartKey{place.Pool, later}]
		if found && other != j && (before == dense.None || e.plan.Runs[other].Start < before) {
			first, before = other, e.plan.Runs[other].Start
		}
	}
	return first
}

// firstStartKey names a pool's starts of now, or with later its starts after now.
type firstStartKey struct {
	pool  int
	later bool
}

func (e *explainer) findFirstStarts() map[firstStartKey]int {
	first := map[firstStartKey]int{}
	for j, run := range e.plan.Runs {
		if run.Start == dense.None {
			continue
		}
		key := firstStartKey{e.problem.Jobs[j].Places[run.Place].Pool, run.Start > 0}
		if other, found := first[key]; !found || run.Start < e.plan.Runs[other].Start {
			first[key] = j
		}
	}
	return first
}

// blockReason says that a job's time limit reaches a block of its nodes, and which limit would not.
func (e *explainer) blockReason(job *model.Job, block *dense.Block) string {
	limit := "its time limit of " + job.Limit.String()
	if job.Limit >= noLimit {
		limit = "with no time limit under a year, it"
	}
	shorter := model.Duration(block.From) * e.problem.Snapshot.Policy.Slot
	return fmt.Sprintf("%s reaches a block of its nodes at %s (%s); a limit of %s would not",
		limit, words.Time(block.Original.From), reasonOf(block), shorter)
}

// noLimit is the time limit that a snapshot gives a job which has none.
const noLimit = model.Duration(365 * 24 * time.Hour)

func reasonOf(block *dense.Block) string { return cmp.Or(block.Original.Reason, "no reason is given") }

// constraintReason names the predecessor or the cap that holds a job back in the slot before its start, or now if the
// job has no start. It returns "" if there is none.
func (e *explainer) constraintReason(j int, run search.Run) string {
	p, slot := e.problem, max(0, run.Start-1)
	for _, before := range p.Jobs[j].Predecessors {
		other := e.plan.Runs[before]
		// A job without a start is taken to wait for its first predecessor. A predecessor without a new run runs on.
		if run.Start == dense.None || other.End > slot || other.Start == dense.None && p.Jobs[before].Running.End > slot {
			return "it waits for job " + p.Snapshot.Jobs[before].ID + " to end"
		}
	}
	for _, demand := range p.Jobs[j].CapDemands {
		if e.capUsed(demand.Cap, slot)+demand.Amount > p.Caps[demand.Cap].Limit {
			return fmt.Sprintf("the limit %q is reached", p.Caps[demand.Cap].Name)
		}
	}
	return ""
}

// capUsed returns how much of a cap the plan uses in a slot.
func (e *explainer) capUsed(index, slot int) int {
	if e.capUse[index] == nil {
		planned := func(j int) (dense.Choice, int) { return e.plan.Runs[j].Choice, e.plan.Runs[j].End }
		e.capUse[index] = e.problem.CapUse(index, dense.None, planned)
	}
	return e.capUse[index][slot]
}

func notBeforeReason(job *model.Job) string {
	return "it may not start before " + words.Time(job.NotBefore)
}

// delayReason says why a run starts later than now although it starts as early as its pool allows.
func (e *explainer) delayReason(j int, run search.Run) string {
	place, original := &e.problem.Jobs[j].Places[run.Place], &e.problem.Snapshot.Jobs[j]
	pool := &e.problem.Pools[place.Pool]
	switch {
	case place.CopySlots == run.Start:
		return "its data must first be copied to " + pool.Site.Name
	case original.NotBefore.After(e.problem.Grid.Time(run.Start - 1)):
		return notBeforeReason(original)
	}
	return "the rented nodes must first come up"
}

// objections lists why a job may not run in the pools, each cause once.
func (e *explainer) objections(j int) string {
	var causes []string
	for i := range e.problem.Pools {
		cause := e.rules.Objection(&e.problem.Snapshot.Jobs[j], e.problem.Pools[i].Name)
		if cause == "" {
			cause = "there are too few nodes that it may use, within the racks it may span"
		}
		if !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	if causes == nil {
		return "there is none"
	}
	return strings.Join(causes, ", or ")
}
