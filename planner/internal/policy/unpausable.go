package policy

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/settings"
)

// deferUnpausableFreeJobs keeps out of the plan the jobs that are beyond their team's budget and cannot be paused, for
// as long as other jobs could fill all their pools. Once started, they would keep GPUs that they had only borrowed.
func (p *policy) deferUnpausableFreeJobs(candidates []*candidate) {
	// spare has, by pool, the GPUs that the other jobs do not claim. A waiting job claims from all its pools evenly.
	spare := map[string]float64{}
	for _, pool := range p.Fleet.Pools {
		spare[pool.Name] = float64(pool.Size() * pool.GPUsPerNode)
	}
	for _, c := range candidates {
		if c.isUnpausableAndFree() {
			continue
		}
		pools := c.Home
		if c.Job.Running != nil {
			pools = []string{c.Job.Running.Pool}
		}
		for _, pool := range pools {
			spare[pool] -= c.claim.GPUs / float64(len(pools))
		}
	}
	horizon := p.Fleet.SnapshotWithoutJobs.Now.Add(time.Duration(p.Config.Policy.Horizon))
	hasSpare := func(pool string) bool { return spare[pool] > 0 }
	for _, c := range candidates {
		// The scheduler may start a stalled job at any time, whatever its NotBefore.
		mayStart := c.Stalled || horizon.After(c.Job.NotBefore)
		if c.isUnpausableAndFree() && mayStart && !slices.ContainsFunc(c.Home, hasSpare) {
			c.Stalled = false
			c.Job.NotBefore = horizon
			c.Job.NotBeforeReason = "it is beyond its team's budget and cannot be paused, so it waits until there is budget for it or GPUs are idle"
		}
	}
}

// isUnpausableAndFree reports whether the job is beyond its team's budget and cannot be paused.
// It is false for a short job, which gives its GPUs back soon by itself.
func (c *candidate) isUnpausableAndFree() bool {
	return c.Job.Charge == model.Free && !c.Job.Checkpoint && !settings.IsShort(&c.policy.Config.Sharing, c.Observed)
}
