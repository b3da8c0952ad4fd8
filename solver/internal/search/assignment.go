package search

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// Run is a job's choice, with the end and the cost that follow from it.
type Run struct {
	dense.Choice
	// End is the slot after the new run's last, or 0 if the job has no new run.
	End  int
	Cost dense.Money
}

// Assignment is a whole plan in indexes: each job's choice, and the nodes of its new run.
type Assignment struct {
	// Runs are by job, and Cost is the sum of their costs.
	Runs []Run
	Cost dense.Money
	// The nodes of job j's new run are nodes[offsets[j]:offsets[j+1]].
	nodes   []int32
	offsets []int
}

// newAssignment returns the plan that changes nothing.
func newAssignment(p *dense.Problem) *Assignment {
	a := &Assignment{Runs: make([]Run, len(p.Jobs)), offsets: make([]int, len(p.Jobs)+1)}
	for j := range p.Jobs {
		job := &p.Jobs[j]
		a.Runs[j] = Run{Choice: dense.NoChange, Cost: p.Money(job.Cost(dense.NoChange))}
		a.Cost += a.Runs[j].Cost
		a.offsets[j+1] = a.offsets[j]
		if len(job.Places) > 0 {
			a.offsets[j+1] += job.Nodes
		}
	}
	a.nodes = make([]int32, a.offsets[len(p.Jobs)])
	return a
}

// Nodes returns the nodes of a job's new run, or nil if it has none. The slice is not a copy.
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

// put replaces a job's run and nodes, and updates the total cost.
func (a *Assignment) put(j int, run Run, nodes []int32) {
	a.Cost += run.Cost - a.Runs[j].Cost
	a.Runs[j] = run
	copy(a.nodes[a.offsets[j]:], nodes)
}

// sameRun reports whether two assignments give a job the same choice and nodes.
func (a *Assignment) sameRun(b *Assignment, j int) bool {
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
