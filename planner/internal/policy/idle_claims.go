package policy

import (
	"slices"
	"time"

	"dayahead/internal/caps"
	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/reach"
	"dayahead/planner/internal/settings"
)

// dropIdleClaims empties the claims of the jobs that will use no own GPUs in the next turn, whatever their place in line.
// A claim is the GPUs and hours that a job asks of its team's budget, so an idle one would keep budget from the team's other
// jobs. The candidates must be in the order in which their budgets serve them (teamOrder). limits has the caps by name.
func (p *policy) dropIdleClaims(candidates []*candidate, limits map[string]model.Cap) {
	// claimed is what the jobs so far claim of each cap.
	claimed := caps.Usage{}
	// A cap may be claimed capTurnover times over, since jobs that end within the turn are followed by others.
	isFull := func(name string) bool {
		limit, use := limits[name], claimed[name]
		return limit.GPUs != nil && use.GPUs >= *limit.GPUs*capTurnover || limit.Jobs != nil && use.Jobs >= *limit.Jobs*capTurnover
	}
	// nodesUp caches mostNodesUp.
	down, nodesUp := p.nodesDownAllHorizon(), map[*reach.Reach]int{}
	turnEnd := p.Fleet.Now.Add(settings.Turn(&p.Config.Sharing))
	for _, c := range candidates {
		job := &c.Job
		if _, known := nodesUp[c.Reach]; !known {
			nodesUp[c.Reach] = p.mostNodesUp(c.Reach, down)
		}
		var idle bool
		if job.Running != nil {
			idle = p.Fleet.PoolOf[job.Running.Nodes[0]].Cloud
		} else {
			// The job depends on another, or may not begin within the turn.
			waitsLonger := len(c.Observed.After) > 0 || job.NotBefore.After(turnEnd)
			idle = waitsLonger || job.Nodes > nodesUp[c.Reach] || slices.ContainsFunc(job.Caps, isFull)
		}
		claimed.Add(job)
		if idle {
			c.claim.GPUs, c.claim.Hours = 0, 0
		}
	}
}

// nodesDownAllHorizon returns the nodes that are wholly blocked from now until past the horizon.
func (p *policy) nodesDownAllHorizon() map[string]bool {
	down, end := map[string]bool{}, p.Fleet.Now.Add(time.Duration(p.Config.Policy.Horizon))
	for _, b := range p.Fleet.ObservedBlocks() {
		if b.GPUs == 0 && !b.From.After(p.Fleet.Now) && b.Until.After(end) {
			for _, node := range b.Nodes {
				down[node] = true
			}
		}
	}
	return down
}

// mostNodesUp returns the size of the largest gang that a reach can hold: the most of its nodes that are up in one pool.
func (p *policy) mostNodesUp(r *reach.Reach, down map[string]bool) (most int) {
	up := map[*fleet.Pool]int{}
	for _, node := range r.Nodes {
		if !down[node] {
			pool := p.Fleet.PoolOf[node]
			up[pool]++
			most = max(most, up[pool])
		}
	}
	return most
}
