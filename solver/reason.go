package solver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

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
	gang := fmt.Sprintf("it needs %s with %s each", counted(original.Nodes, "node"), counted(original.GPUsPerNode, "free GPU"))
	if original.Nodes == 1 {
		gang = "it needs a node with " + counted(original.GPUsPerNode, "free GPU")
	}
	switch {
	case run.Start == dense.None && original.NotBefore.After(e.problem.Snapshot.Now):
		return notBeforeReason(original)
	case all.fitsNow && all.nextBlock != nil && all.nextBlock.From < job.LimitSlots:
		return e.blockReason(original, all.nextBlock)
	case all.fitsNow:
		return takenReason(e.left.availabilityFor(job, run))
	case all.open == 0 && all.closedBy != nil:
		return fmt.Sprintf("every node that it may use is blocked now (%s)", reasonOf(all.closedBy))
	case all.gpus == 0:
		return "no GPU that it may use is free"
	case all.nodes < original.Nodes:
		return fmt.Sprintf("%s; there are %s, but %s", gang, counted(all.gpus, "free GPU"), counted(all.nodes, "such node"))
	case all.lacking != nil && all.lacking.Resource == dense.RackResource:
		return "GPUs are free, but not in a rack that it may share: it or another job wants whole racks"
	case all.lacking != nil:
		return "GPUs are free, but their nodes are short of " + model.ResourceWord(all.lacking.Resource)
	case all.segment > 1:
		return fmt.Sprintf("%s, in segments of %d in one rack; there are %s, but too few such segments", gang, all.segment, counted(all.nodes, "such node"))
	}
	return fmt.Sprintf("%s; there are %s, but in too many racks or pools", gang, counted(all.nodes, "such node"))
}

// takenReason says why a job waits although there is room for it now. left is what the plan's first starts leave it.
func takenReason(left availability) string {
	if !left.fitsNow && left.lacking != nil && left.lacking.Resource != dense.RackResource {
		return "GPUs are free, but the jobs that start now leave their nodes short of " + model.ResourceWord(left.lacking.Resource)
	}
	return "the GPUs that are free now go to other jobs, or not for long enough"
}

// blockReason says that a job's time limit reaches a block of its nodes, and which limit would not.
func (e *explainer) blockReason(job *model.Job, block *dense.Block) string {
	limit := "its time limit of " + job.Limit.String()
	if job.Limit >= noLimit {
		limit = "with no time limit under a year, it"
	}
	shorter := model.Duration(block.From) * e.problem.Snapshot.Policy.Slot
	return fmt.Sprintf("%s reaches a block of its nodes at %s (%s); a limit of %s would not",
		limit, block.Original.From.UTC().Format(timeLayout), reasonOf(block), shorter)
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

const timeLayout = "2006-01-02 15:04 MST"

func notBeforeReason(job *model.Job) string {
	return "it may not start before " + job.NotBefore.UTC().Format(timeLayout)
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

// counted returns "no node", "1 node" or "2 nodes".
func counted(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
