package search

import (
	"dayahead/solver/internal/dense"
)

// moveLog is the moves that one task has accepted, in order.
type moveLog struct {
	// changes has the changes of all moves. ends has, by move, the index after its last change.
	changes []change
	ends    []int
	nodes   []int32
}

// change is a job's run after a move. Its nodes are moveLog.nodes[nodesFrom:nodesUntil].
type change struct {
	job                   int
	run                   Run
	nodesFrom, nodesUntil int
}

func (l *moveLog) clear() { l.changes, l.ends, l.nodes = l.changes[:0], l.ends[:0], l.nodes[:0] }

// add appends the present move of a state.
func (l *moveLog) add(s *state) {
	for i := range s.undoLog {
		if old := &s.undoLog[i]; s.hasChanged(old) {
			from := len(l.nodes)
			l.nodes = append(l.nodes, s.Nodes(old.job)...)
			l.changes = append(l.changes, change{old.job, s.Runs[old.job], from, len(l.nodes)})
		}
	}
	l.ends = append(l.ends, len(l.changes))
}

func (l *moveLog) nodesOf(c *change) []int32 { return l.nodes[c.nodesFrom:c.nodesUntil] }

// merge makes the moves of tasks in different regions again, in the current plan.
//
// Each task has kept the side constraints (caps, spending limits and the order of dependent jobs) only on its own. So a
// move is left out if it breaks them together with the moves merged before it. So are the later moves that touch its
// chunks of nodes, since they may count on the room that it made.
func (s *Search) merge(tasks []*task) {
	if !s.problem.HasSideConstraints() {
		for _, t := range tasks {
			for i := range t.log.changes {
				c := &t.log.changes[i]
				s.current.put(c.job, c.run, t.log.nodesOf(c))
			}
		}
		return
	}
	w := s.workers[0]
	w.load(s.current)
	spoilt := map[dense.Rack]bool{}
	for _, t := range tasks {
		first := 0
		for _, end := range t.log.ends {
			w.redo(&t.log, t.log.changes[first:end], spoilt)
			first = end
		}
	}
	s.current.copyFrom(w.Assignment)
}

// redo makes one logged move again, unless it touches a spoilt chunk or breaks a side constraint. In that case its
// chunks are spoilt too.
func (w *worker) redo(log *moveLog, changes []change, spoilt map[dense.Rack]bool) {
	for i := range changes {
		w.set(changes[i].job, changes[i].run.Choice, log.nodesOf(&changes[i]))
	}
	w.nodeList = w.nodeList[:0]
	for i := range w.undoLog {
		w.listChangedNodes(&w.undoLog[i])
	}
	holds := w.keepsConstraints()
	for _, node := range w.nodeList {
		w.isListed[node] = false
		holds = holds && !spoilt[w.ownPartition.chunkOf[node]]
	}
	if holds {
		w.commit()
		return
	}
	for _, node := range w.nodeList {
		spoilt[w.ownPartition.chunkOf[node]] = true
	}
	w.rollback()
}
