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
		p.followChains()
	}
}

// followChains sets each job's depth, and puts off its first allowed start until its predecessors can have ended.
// It visits the jobs in topological order (Kahn's algorithm). Jobs that wait for each other in a circle
// are never visited; they never start, so their depth does not matter.
func (p *Problem) followChains() {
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
		end := job.earliestEnd()
		for _, next := range job.Dependents {
			for k := range p.Jobs[next].Places {
				place := &p.Jobs[next].Places[k]
				place.firstAllowedStart = max(place.firstAllowedStart, end)
			}
			p.Jobs[next].ChainDepth = max(p.Jobs[next].ChainDepth, job.ChainDepth+1)
			unvisited[next]--
			if unvisited[next] == 0 {
				ready = append(ready, next)
			}
		}
	}
}

// earliestEnd returns the first slot by which the job can have ended, or the horizon if that is sooner.
func (j *Job) earliestEnd() int {
	end, firstPause, lastPause := j.problem.Horizon, None, None
	if j.Running != nil {
		end, firstPause, lastPause = min(end, j.Running.End), j.Running.FirstPause, j.Running.LatestPauseSlot
	}
	for pause := firstPause; pause <= lastPause && j.Dependents != nil; pause++ {
		for place := range j.Places {
			mode := j.Mode(pause, place)
			end = min(end, mode.Earliest+mode.Length)
		}
	}
	return end
}
