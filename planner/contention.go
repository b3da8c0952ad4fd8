package planner

import (
	"slices"
	"time"

	"dayahead/model"
)

// dropIdleClaims empties the claims of the jobs that will use no own GPUs in the next turn, whatever their place in
// line. They would keep their team's budget from the others. The drafts are in each team's order.
func (m *Maker) dropIdleClaims(drafts []*draft, caps map[string]model.Cap) {
	used, mostNodes, down := map[string][2]int{}, map[*reach]int{}, m.downForLong()
	take := func(job *model.Job) {
		for _, name := range job.Caps {
			used[name] = [2]int{used[name][0] + job.GPUs(), used[name][1] + 1}
		}
	}
	// A cap leaves room for as much again, since jobs that end within the turn are followed by others.
	full := func(name string) bool {
		limit := caps[name]
		return limit.GPUs != nil && used[name][0] >= 2**limit.GPUs || limit.Jobs != nil && used[name][1] >= 2**limit.Jobs
	}
	for _, d := range drafts {
		job := &d.job
		if _, known := mostNodes[d.reach]; !known {
			mostNodes[d.reach] = m.mostUp(d.reach, down)
		}
		idle := job.Running != nil && m.poolOf[job.Running.Nodes[0]].cloud
		if job.Running == nil {
			idle = len(d.observed.After) > 0 || job.NotBefore.After(m.now.Add(m.config.Sharing.turn())) ||
				job.Nodes > mostNodes[d.reach] || slices.ContainsFunc(job.Caps, full)
		}
		if take(job); idle {
			d.claim.GPUs, d.claim.Hours = 0, 0
		}
	}
}

// downForLong returns the nodes that are blocked from now until past the horizon.
func (m *Maker) downForLong() map[string]bool {
	down, end := map[string]bool{}, m.now.Add(time.Duration(m.config.Policy.Horizon))
	for _, b := range m.observedBlocks() {
		for _, node := range b.Nodes {
			down[node] = down[node] || b.GPUs == 0 && !b.From.After(m.now) && b.Until.After(end)
		}
	}
	return down
}

// mostUp returns the most nodes that one pool of a reach has up.
func (m *Maker) mostUp(r *reach, down map[string]bool) (most int) {
	up := map[*pool]int{}
	for _, node := range r.nodes {
		if !down[node] {
			up[m.poolOf[node]]++
			most = max(most, up[m.poolOf[node]])
		}
	}
	return most
}

// keepOutSquatters keeps from the plan the jobs that are beyond their budget and could not be paused again,
// for as long as other work could fill all their pools. They would keep GPUs that they only borrowed.
func (m *Maker) keepOutSquatters(drafts []*draft) {
	squats := func(d *draft) bool {
		return d.job.Charge == model.Free && !d.job.Checkpoint && !m.config.Sharing.isShort(d.observed)
	}
	spare := map[string]float64{}
	for _, p := range m.pools {
		spare[p.Name] = float64(p.Size() * p.GPUsPerNode)
	}
	for _, d := range drafts {
		pools := d.home
		if d.job.Running != nil {
			pools = []string{d.job.Running.Pool}
		}
		for i := 0; !squats(d) && i < len(pools); i++ {
			spare[pools[i]] -= d.claim.GPUs / float64(len(pools))
		}
	}
	until := m.fleet.Now.Add(time.Duration(m.config.Policy.Horizon))
	for _, d := range drafts {
		if squats(d) && until.After(d.job.NotBefore) && !slices.ContainsFunc(d.home, func(pool string) bool { return spare[pool] > 0 }) {
			d.job.NotBefore = until
		}
	}
}
