// Package search improves a plan at node level, by ruin and recreate.
//
// A move takes a few related jobs out and puts them back where prices say that they belong. It is
// kept or undone by simulated annealing, in the end on true cost. Every state on the way is a valid plan.
package search

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// Run is a job's choice with what follows from it.
type Run struct {
	dense.Choice
	// End is the slot after the new run's last, if there is one.
	End  int
	Cost dense.Money
}

// Assignment is a whole plan in indexes.
type Assignment struct {
	// Runs are by job, and Cost is their sum.
	Runs []Run
	Cost dense.Money
	// nodes holds those of job j's new run from offsets[j] on.
	nodes   []int32
	offsets []int
}

// newAssignment returns the plan that changes nothing.
func newAssignment(p *dense.Problem) *Assignment {
	a := &Assignment{Runs: make([]Run, len(p.Jobs)), offsets: make([]int, len(p.Jobs)+1)}
	for j := range p.Jobs {
		job := &p.Jobs[j]
		a.Runs[j] = Run{Choice: dense.Idle, Cost: p.Money(job.Cost(dense.Idle))}
		a.Cost += a.Runs[j].Cost
		if a.offsets[j+1] = a.offsets[j]; len(job.Places) > 0 {
			a.offsets[j+1] += job.Nodes
		}
	}
	a.nodes = make([]int32, a.offsets[len(p.Jobs)])
	return a
}

// Nodes returns the nodes of a job's new run, or nil if it has none.
func (a *Assignment) Nodes(j int) []int32 {
	if a.Runs[j].Start == dense.None {
		return nil
	}
	return a.nodes[a.offsets[j]:a.offsets[j+1]]
}

// Late counts the jobs that miss their deadline.
func (a *Assignment) Late(p *dense.Problem) (late int) {
	for j := range a.Runs {
		if p.Jobs[j].Late(a.Runs[j].Choice) {
			late++
		}
	}
	return late
}

func (a *Assignment) put(j int, run Run, nodes []int32) {
	a.Cost += run.Cost - a.Runs[j].Cost
	a.Runs[j] = run
	copy(a.nodes[a.offsets[j]:], nodes)
}

func (a *Assignment) same(b *Assignment, j int) bool {
	return a.Runs[j] == b.Runs[j] && slices.Equal(a.Nodes(j), b.Nodes(j))
}

func (a *Assignment) clone() *Assignment {
	return &Assignment{Runs: slices.Clone(a.Runs), Cost: a.Cost, nodes: slices.Clone(a.nodes), offsets: a.offsets}
}

func (a *Assignment) copyFrom(b *Assignment) {
	a.Cost = b.Cost
	copy(a.Runs, b.Runs)
	copy(a.nodes, b.nodes)
}
