package search

import (
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/timeline"
)

// state is an assignment, a whole plan in indexes, with the look-up tables that the search needs and an undo log. A
// move, one step of the search, changes it with set, and ends with commit or rollback.
type state struct {
	*Assignment
	problem *dense.Problem
	// free is the GPUs that the assignment leaves free.
	free *timeline.Timeline
	// constrained says that the problem has caps, spending limits or jobs that wait for others. Only then
	// is usage kept up to date.
	constrained bool
	usage       usage
	// newRunsOn lists, by node, the jobs with a new run there. runningOn lists the pausable jobs that run there now.
	newRunsOn, runningOn [][]int32

	// effort is a stand-in for CPU time, in units of about one look at a node. Unlike a clock, it is the same whenever
	// a search is repeated. The numbers that are added to it say how long each step takes in those units.
	effort int

	// undoLog has each job that the move has changed, as it was before, in the order of the first change. savedNodes
	// has the nodes that those jobs had, and changedInMove marks the jobs.
	undoLog       []savedRun
	savedNodes    []int32
	changedInMove []bool
}

// savedRun is a job's run before the present move. Its nodes were state.savedNodes[nodesFrom:nodesUntil].
type savedRun struct {
	job                   int
	run                   Run
	nodesFrom, nodesUntil int
}

// newState returns the state of the plan that changes nothing.
func newState(p *dense.Problem, fixed *timeline.Timeline) state {
	s := state{
		Assignment:    newAssignment(p),
		problem:       p,
		free:          fixed.Clone(),
		constrained:   p.HasSideConstraints(),
		usage:         newUsage(p),
		newRunsOn:     make([][]int32, len(p.Nodes)),
		runningOn:     make([][]int32, len(p.Nodes)),
		changedInMove: make([]bool, len(p.Jobs)),
	}
	for j := range p.Jobs {
		if job := &p.Jobs[j]; job.Pausable() {
			// fixed counts the job only up to its earliest pause. Add the rest of its run.
			s.free.MoveVacating(job.Running, job.VacatesAt(job.Running.FirstPause), job.Running.End)
			for _, node := range job.Running.Nodes {
				s.runningOn[node] = append(s.runningOn[node], int32(j))
			}
		}
	}
	return s
}

// set changes a job's choice and nodes as part of a move. It does not check that they fit.
func (s *state) set(j int, c dense.Choice, nodes []int32) {
	if !s.changedInMove[j] {
		from := len(s.savedNodes)
		s.changedInMove[j] = true
		s.savedNodes = append(s.savedNodes, s.Nodes(j)...)
		s.undoLog = append(s.undoLog, savedRun{j, s.Runs[j], from, len(s.savedNodes)})
	}
	job := &s.problem.Jobs[j]
	run := Run{Choice: c}
	if c.Start == dense.None {
		run.Cost = s.problem.Money(job.Cost(c))
	} else {
		mode := job.Mode(c.Pause, c.Place)
		run.End = c.Start + mode.Length
		run.Cost = s.problem.Money(mode.Cost(c.Start))
	}
	s.apply(j, run, nodes)
}

// unassign gives a job the choice that leaves the most room: no new run, and the earliest pause if the job is running.
func (s *state) unassign(j int) {
	c := dense.NoChange
	if running := s.problem.Jobs[j].Running; running != nil {
		c.Pause = running.FirstPause
	}
	s.set(j, c, nil)
}

// clearRuns takes away every new run, and leaves the pauses.
func (s *state) clearRuns() {
	for j := range s.Runs {
		s.set(j, dense.WithoutRun(s.Runs[j].Pause), nil)
	}
}

// apply replaces a job's run in the assignment and in all indexes. It does not write to the undo log.
func (s *state) apply(j int, run Run, nodes []int32) {
	job, old := &s.problem.Jobs[j], s.Runs[j]
	s.effort += 12 + 6*job.Nodes
	if old.Start != dense.None {
		s.free.TakeNew(s.Nodes(j), old.Start, old.End, &job.Places[old.Place], -1)
	}
	for _, node := range s.Nodes(j) {
		jobs := s.newRunsOn[node]
		jobs[slices.Index(jobs, int32(j))] = jobs[len(jobs)-1]
		s.newRunsOn[node] = jobs[:len(jobs)-1]
	}
	if run.Pause != old.Pause {
		s.free.MoveVacating(job.Running, job.VacatesAt(old.Pause), job.VacatesAt(run.Pause))
	}
	if run.Start != dense.None {
		s.free.TakeNew(nodes, run.Start, run.End, &job.Places[run.Place], 1)
	}
	for _, node := range nodes {
		s.newRunsOn[node] = append(s.newRunsOn[node], int32(j))
	}
	if s.constrained {
		s.usage.add(j, &old, -1)
		s.usage.add(j, &run, 1)
	}
	s.put(j, run, nodes)
}

// commit ends a move and keeps its changes.
func (s *state) commit() {
	for _, old := range s.undoLog {
		s.changedInMove[old.job] = false
	}
	s.undoLog, s.savedNodes = s.undoLog[:0], s.savedNodes[:0]
}

// rollback ends a move and takes its changes back.
func (s *state) rollback() {
	for i := range s.undoLog {
		if old := &s.undoLog[i]; s.hasChanged(old) {
			s.apply(old.job, old.run, s.nodesBefore(old))
		}
	}
	s.commit()
}

// nodesBefore returns the nodes that a job's new run had before the present move.
func (s *state) nodesBefore(old *savedRun) []int32 { return s.savedNodes[old.nodesFrom:old.nodesUntil] }

// hasChanged reports whether a job has another run, or other nodes, than before the present move.
func (s *state) hasChanged(old *savedRun) bool {
	return old.run != s.Runs[old.job] || !slices.Equal(s.nodesBefore(old), s.Nodes(old.job))
}

// load makes the state equal to another assignment.
func (s *state) load(a *Assignment) {
	for j := range a.Runs {
		if !s.sameRun(a, j) {
			s.apply(j, a.Runs[j], a.Nodes(j))
		}
	}
	s.usage.lowerPeaks()
}

// deferred reports whether a job is waiting or paused, and has no new run within the horizon.
func (s *state) deferred(j int) bool {
	return s.Runs[j].Start == dense.None && (s.Runs[j].Pause != dense.None || s.problem.Jobs[j].Running == nil)
}
