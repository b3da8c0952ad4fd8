package solver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dayahead/model"
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/search"
	"dayahead/solver/internal/timeline"
)

// A place is a pool in which a job may start, and j is the index of a job.

// explainer words the reasons why waiting jobs do not start now.
type explainer struct {
	problem *dense.Problem
	rules   *model.Problem
	plan    *search.Assignment
	// capUse caches how much of each cap the plan uses.
	capUse map[capSlot]int
	// free is the GPUs of each node that neither a running job nor a block has now.
	free []int
	// count is scratch space for countNodes.
	count *timeline.RackCount
	// byShape caches the availability for each shape.
	byShape map[gangShape]availability
}

// capSlot is one slot of the cap with the given index.
type capSlot struct{ index, slot int }

// gangShape is all that decides whether a gang has room in a pool.
type gangShape struct {
	pool, nodes, gpusPerNode, maxRacks int
	// mask identifies the set of nodes that the gang may use.
	mask *bool
}

// availability is what a pool has free now for a gang of some shape.
type availability struct {
	// gpus counts the free GPUs on the nodes that the gang may use, and nodes those nodes that have enough free.
	gpus, nodes int
	// fitsNow says that the free nodes make up the gang. fitsIfEmpty says that the pool's nodes would if all were free.
	fitsNow, fitsIfEmpty bool
}

// explain sets the Reason of each waiting job that does not start now, to the one main cause. entries are by job.
func explain(p *dense.Problem, rules *model.Problem, a *search.Assignment, entries []model.Entry) {
	e := explainer{
		problem: p, rules: rules, plan: a, capUse: map[capSlot]int{},
		count: timeline.NewRackCount(len(p.Racks), len(p.Nodes)), byShape: map[gangShape]availability{},
	}
	// The timeline leaves out a job that could vacate its nodes at once, but the job is on them now.
	now := timeline.New(p)
	for j := range p.Jobs {
		if job := &p.Jobs[j]; job.Pausable() && job.VacatesAt(job.Running.FirstPause) == 0 {
			now.TakeAll(job.Running.Nodes, 0, 1, job.Running.GPUsPerNode)
		}
	}
	for node := range p.Nodes {
		e.free = append(e.free, max(0, int(now.Steps(int32(node))[0].Free)))
	}
	for j, run := range a.Runs {
		if p.Jobs[j].Running == nil && run.Start != 0 {
			entries[j].Reason = e.reason(j, run)
		}
	}
}

// reason returns the main cause of a job's wait.
func (e *explainer) reason(j int, run search.Run) string {
	job, original := &e.problem.Jobs[j], &e.problem.Snapshot.Jobs[j]
	// all sums up the places that need neither rent nor a copy of the job's data, and the place of the planned run.
	var all availability
	for i := range job.Places {
		place := &job.Places[i]
		r := e.availability(j, place)
		all.fitsIfEmpty = all.fitsIfEmpty || r.fitsIfEmpty
		if r.fitsIfEmpty && (place.OwnWithData || i == run.Place) {
			all = availability{all.gpus + r.gpus, all.nodes + r.nodes, all.fitsNow || r.fitsNow, true}
		}
	}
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
	case all.fitsNow:
		return "the GPUs that are free now go to other jobs, or not for long enough"
	case all.gpus == 0:
		return "no GPU that it may use is free"
	case all.nodes < original.Nodes:
		return fmt.Sprintf("%s; there are %s, but %s", gang, counted(all.gpus, "free GPU"), counted(all.nodes, "such node"))
	}
	return fmt.Sprintf("%s; there are %s, but in too many racks or pools", gang, counted(all.nodes, "such node"))
}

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
	used, known := e.capUse[capSlot{index, slot}]
	if !known {
		planned := func(j int) (dense.Choice, int) { return e.plan.Runs[j].Choice, e.plan.Runs[j].End }
		used = e.problem.CapUse(index, dense.None, slot, planned)
		e.capUse[capSlot{index, slot}] = used
	}
	return used
}

const timeLayout = "2006-01-02 15:04 MST"

func notBeforeReason(job *model.Job) string {
	return cmp.Or(job.NotBeforeReason, "it may not start before "+job.NotBefore.UTC().Format(timeLayout))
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

func (e *explainer) availability(j int, place *dense.Place) availability {
	job := &e.problem.Jobs[j]
	shape := gangShape{place.Pool, job.Nodes, place.GPUsPerNode, place.MaxRacks, job.MaskKey()}
	r, ok := e.byShape[shape]
	if !ok {
		// With a minimum of 0 free GPUs, every node that the gang may use counts.
		r.gpus, _, r.fitsIfEmpty = e.countNodes(shape, job.Mask, 0)
		_, r.nodes, r.fitsNow = e.countNodes(shape, job.Mask, shape.gpusPerNode)
		e.byShape[shape] = r
	}
	return r
}

// countNodes counts the nodes that a gang may use and that have at least minFree GPUs free now, and their free GPUs.
// holds says whether those nodes make up the gang.
func (e *explainer) countNodes(shape gangShape, mask []bool, minFree int) (gpus, nodes int, holds bool) {
	var racks []int
	for _, rack := range e.problem.Pools[shape.pool].Racks {
		for node := e.problem.Racks[rack].First; node < e.problem.Racks[rack].End; node++ {
			if (mask == nil || mask[node]) && e.free[node] >= minFree {
				gpus += e.free[node]
				racks = append(racks, rack)
				e.count.Add(rack)
			}
		}
	}
	holds = e.count.Holds(shape.nodes, shape.maxRacks)
	for _, rack := range racks {
		e.count.Remove(rack)
	}
	return gpus, len(racks), holds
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
