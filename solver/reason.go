package solver

import (
	"fmt"
	"slices"
	"strings"

	"dayahead/model"
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/search"
	"dayahead/solver/internal/timeline"
)

// explainer says why jobs do not start now.
type explainer struct {
	problem *dense.Problem
	rules   *model.Problem
	plan    *search.Assignment
	// capUse is by cap and slot, as far as it was needed.
	capUse map[[2]int]int
	// free is the GPUs of each node that neither a running job nor a block has now.
	free  []int
	count *timeline.RackCount
	rooms map[demand]room
}

// demand is what decides whether a gang has room in a pool.
type demand struct {
	pool, nodes, takes, maxRacks int
	mask                         *bool
}

// room is what a pool has free now for some demand.
type room struct {
	gpus, nodes int
	// fits says that the free nodes make up the gang, and ever that the pool's would if all were free.
	fits, ever bool
}

// explain gives the one main reason to each waiting job that does not start now.
func explain(p *dense.Problem, rules *model.Problem, a *search.Assignment, entries []model.Entry) {
	e := explainer{problem: p, rules: rules, plan: a, capUse: map[[2]int]int{}, count: timeline.NewRackCount(len(p.Racks), len(p.Nodes)), rooms: map[demand]room{}}
	now := timeline.New(p)
	for j := range p.Jobs {
		if job := &p.Jobs[j]; job.Pausable() && job.HeldUntil(job.Held.FirstPause) == 0 {
			now.TakeAll(job.Held.Nodes, 0, 1, job.Held.Takes)
		}
	}
	for node := range p.Nodes {
		e.free = append(e.free, max(0, int(now.Steps(int32(node))[0].Free)))
	}
	for j, run := range a.Runs {
		if p.Jobs[j].Held == nil && run.Start != 0 {
			entries[j].Reason = e.reason(j, run)
		}
	}
}

func (e *explainer) reason(j int, run search.Run) string {
	job, from := &e.problem.Jobs[j], &e.problem.Snapshot.Jobs[j]
	var all room
	for i := range job.Places {
		place := &job.Places[i]
		r := e.room(j, place)
		all.ever = all.ever || r.ever
		if r.ever && (place.Home || i == run.Place) {
			all = room{all.gpus + r.gpus, all.nodes + r.nodes, all.fits || r.fits, true}
		}
	}
	if !all.ever {
		return "it fits no pool: " + e.objections(j)
	}
	if reason := e.sharedRule(j, run); reason != "" {
		return reason
	}
	if run.Start != dense.None && run.Start == job.Mode(dense.None, run.Place).Earliest {
		return e.delay(j, run)
	}
	gang := fmt.Sprintf("it needs %s with %s each", counted(from.Nodes, "node"), counted(from.GPUsPerNode, "free GPU"))
	if from.Nodes == 1 {
		gang = "it needs a node with " + counted(from.GPUsPerNode, "free GPU")
	}
	switch {
	case run.Start == dense.None && from.NotBefore.After(e.problem.Snapshot.Now):
		return "it may not start before " + from.NotBefore.UTC().Format(timeLayout)
	case all.fits:
		return "the GPUs that are free now go to other jobs, or not for long enough"
	case all.gpus == 0:
		return "no GPU that it may use is free"
	case all.nodes < from.Nodes:
		return fmt.Sprintf("%s; there are %s, but %s", gang, counted(all.gpus, "free GPU"), counted(all.nodes, "such node"))
	}
	return fmt.Sprintf("%s; there are %s, but in too many racks or pools", gang, counted(all.nodes, "such node"))
}

// sharedRule names the job or the cap that holds a job back just before its start, or now if it has none.
func (e *explainer) sharedRule(j int, run search.Run) string {
	p, slot := e.problem, max(0, run.Start-1)
	for _, before := range p.Jobs[j].After {
		if r := e.plan.Runs[before]; run.Start == dense.None || r.End > slot || r.Start == dense.None && p.Jobs[before].Held.Full > slot {
			return "it waits for job " + p.Snapshot.Jobs[before].ID + " to end"
		}
	}
	for _, claim := range p.Jobs[j].Claims {
		if e.used(claim.Cap, slot)+claim.Amount > p.Caps[claim.Cap].Most {
			return fmt.Sprintf("the limit %q is reached", p.Caps[claim.Cap].Name)
		}
	}
	return ""
}

func (e *explainer) used(index, slot int) int {
	used, known := e.capUse[[2]int{index, slot}]
	if !known {
		used = e.problem.CapUse(index, dense.None, slot, func(j int) (dense.Choice, int) { return e.plan.Runs[j].Choice, e.plan.Runs[j].End })
		e.capUse[[2]int{index, slot}] = used
	}
	return used
}

const timeLayout = "2006-01-02 15:04 MST"

// delay names what holds back a run that starts as early as its pool allows.
func (e *explainer) delay(j int, run search.Run) string {
	place, from := &e.problem.Jobs[j].Places[run.Place], &e.problem.Snapshot.Jobs[j]
	pool := &e.problem.Pools[place.Pool]
	switch {
	case place.Copy == run.Start:
		return "its data must first be copied to " + pool.Site.Name
	case from.NotBefore.After(e.problem.Time(run.Start - 1)):
		return "it may not start before " + from.NotBefore.UTC().Format(timeLayout)
	}
	return "the rented nodes must first come up"
}

// objections lists what the pools have against a job, each cause once.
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

func (e *explainer) room(j int, place *dense.Place) room {
	job := &e.problem.Jobs[j]
	d := demand{place.Pool, job.Nodes, place.Takes, place.MaxRacks, job.MaskKey()}
	r, ok := e.rooms[d]
	if !ok {
		r.gpus, _, r.ever = e.tally(d, job.Mask, 0)
		_, r.nodes, r.fits = e.tally(d, job.Mask, d.takes)
		e.rooms[d] = r
	}
	return r
}

// tally counts the allowed nodes with at least so many GPUs free, and says whether they make up the gang.
func (e *explainer) tally(d demand, mask []bool, least int) (gpus, nodes int, holds bool) {
	var racks []int
	for _, rack := range e.problem.Pools[d.pool].Racks {
		for node := e.problem.Racks[rack].First; node < e.problem.Racks[rack].End; node++ {
			if (mask == nil || mask[node]) && e.free[node] >= least {
				gpus, racks = gpus+e.free[node], append(racks, rack)
				e.count.Add(rack)
			}
		}
	}
	holds = e.count.Holds(d.nodes, d.maxRacks)
	for _, rack := range racks {
		e.count.Remove(rack)
	}
	return gpus, len(racks), holds
}

func counted(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
