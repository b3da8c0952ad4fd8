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

// dropIdleClaims empties the claims of the jobs that will use no own GPUs in the next turn, whatever their place in
// line. They would keep their team's budget from the others. The drafts are in each team's order.
func (p *policy) dropIdleClaims(candidates []*candidate, limits map[string]model.Cap) {
	used, mostNodes, down := caps.Usage{}, map[*reach.Reach]int{}, p.downForLong()
	// A cap leaves room for as much again, since jobs that end within the turn are followed by others.
	full := func(name string) bool {
		limit := limits[name]
		return limit.GPUs != nil && used[name].GPUs >= 2**limit.GPUs || limit.Jobs != nil && used[name].Jobs >= 2**limit.Jobs
	}
	for _, d := range candidates {
		job := &d.Job
		if _, known := mostNodes[d.Reach]; !known {
			mostNodes[d.Reach] = p.mostUp(d.Reach, down)
		}
		idle := job.Running != nil && p.Fleet.PoolOf[job.Running.Nodes[0]].Cloud
		if job.Running == nil {
			idle = len(d.Observed.After) > 0 || job.NotBefore.After(p.Fleet.Now.Add(settings.Turn(&p.Config.Sharing))) ||
				job.Nodes > mostNodes[d.Reach] || slices.ContainsFunc(job.Caps, full)
		}
		used.Add(job)
		if idle {
			d.claim.GPUs, d.claim.Hours = 0, 0
		}
	}
}

// downForLong returns the nodes that are blocked from now until past the horizon.
func (p *policy) downForLong() map[string]bool {
	down, end := map[string]bool{}, p.Fleet.Now.Add(time.Duration(p.Config.Policy.Horizon))
	for _, b := range p.Fleet.ObservedBlocks() {
		for _, node := range b.Nodes {
			down[node] = down[node] || b.GPUs == 0 && !b.From.After(p.Fleet.Now) && b.Until.After(end)
		}
	}
	return down
}

// mostUp returns the most nodes that one pool of a reach has up.
func (p *policy) mostUp(r *reach.Reach, down map[string]bool) (most int) {
	up := map[*fleet.Pool]int{}
	for _, node := range r.Nodes {
		if !down[node] {
			up[p.Fleet.PoolOf[node]]++
			most = max(most, up[p.Fleet.PoolOf[node]])
		}
	}
	return most
}

// keepOutSquatters keeps from the plan the jobs that are beyond their budget and could not be paused again,
// for as long as other work could fill all their pools. They would keep GPUs that they only borrowed.
func (p *policy) keepOutSquatters(candidates []*candidate) {
	squats := func(d *candidate) bool {
		return d.Job.Charge == model.Free && !d.Job.Checkpoint && !settings.IsShort(&p.Config.Sharing, d.Observed)
	}
	spare := map[string]float64{}
	for _, pool := range p.Fleet.Pools {
		spare[pool.Name] = float64(pool.Size() * pool.GPUsPerNode)
	}
	for _, d := range candidates {
		pools := d.Home
		if d.Job.Running != nil {
			pools = []string{d.Job.Running.Pool}
		}
		for i := 0; !squats(d) && i < len(pools); i++ {
			spare[pools[i]] -= d.claim.GPUs / float64(len(pools))
		}
	}
	until := p.Fleet.Empty.Now.Add(time.Duration(p.Config.Policy.Horizon))
	for _, d := range candidates {
		if squats(d) && until.After(d.Job.NotBefore) && !slices.ContainsFunc(d.Home, func(name string) bool { return spare[name] > 0 }) {
			d.Job.NotBefore = until
		}
	}
}
