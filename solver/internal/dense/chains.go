package dense

// addChains links each job to the jobs that it waits for, and gives each job its ChainDepth. That is the length of the
// longest chain of jobs that must end before it starts.
func (p *Problem) addChains() {
	var index map[string]int
	for j := range p.Jobs {
		for _, id := range p.Snapshot.Jobs[j].After {
			if index == nil {
				index = make(map[string]int, len(p.Jobs))
				for k := range p.Jobs {
					index[p.Snapshot.Jobs[k].ID] = k
				}
			}
			before := index[id]
			p.Jobs[j].Predecessors = append(p.Jobs[j].Predecessors, before)
			p.Jobs[before].Dependents = append(p.Jobs[before].Dependents, j)
		}
	}
	p.Chained = index != nil
	if p.Chained {
		p.setDepths()
	}
}

// setDepths visits the jobs in topological order (Kahn's algorithm). Jobs that wait for each other in a circle
// are never visited; they never start, so their depth does not matter.
func (p *Problem) setDepths() {
	var ready []int
	// unvisited counts, by job, the predecessors that have not been visited.
	unvisited := make([]int, len(p.Jobs))
	for j := range p.Jobs {
		unvisited[j] = len(p.Jobs[j].Predecessors)
		if unvisited[j] == 0 {
			ready = append(ready, j)
		}
	}
	for i := 0; i < len(ready); i++ {
		job := &p.Jobs[ready[i]]
		for _, next := range job.Dependents {
			p.Jobs[next].ChainDepth = max(p.Jobs[next].ChainDepth, job.ChainDepth+1)
			unvisited[next]--
			if unvisited[next] == 0 {
				ready = append(ready, next)
			}
		}
	}
}
