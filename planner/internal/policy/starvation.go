package policy

import (
	"time"

	"dayahead/planner/internal/times"
)

// patience returns how long the job may wait before it starves, and may be booked: the configured patience for a job on one node, and less
// for a gang. It falls in a straight line, to none for a large gang, which needs a quarter of its home pools.
// With the default of 24 hours, a gang that needs an eighth has 12.
func (c *candidate) patience() time.Duration {
	return times.Scale(time.Duration(c.policy.Config.Patience), max(0, 1-c.gangFraction()/largeGangFraction))
}

// starvation returns how much of its patience a waiting job has used since it was submitted or last paused.
// At 1 or more it starves. It is 0 for a running job.
func (c *candidate) starvation() float64 {
	if c.Job.Running != nil || c.policy.Config.Patience == 0 {
		return 0
	}
	waited := c.Waited()
	if at, paused := c.policy.Facts.Pauses.SignalledAt(c.Observed); paused {
		waited = min(waited, c.Now.Sub(at))
	}
	// The added second keeps a large gang, which has no patience, from a division by zero.
	return (waited.Seconds() + 1) / (c.patience().Seconds() + 1)
}

// gangFraction returns the share of its home pools' GPUs that a gang needs, and zero for a job on one node.
// Each pool counts whole, so that an owner cannot make a gang large by naming nodes, nor small by opting in to other sites.
func (c *candidate) gangFraction() float64 {
	if c.Job.Nodes == 1 {
		return 0
	}
	gpus := 0
	for _, pool := range c.Reach.Pools {
		if pool.Home {
			gpus += pool.Size() * pool.GPUsPerNode
		}
	}
	if gpus == 0 {
		return 0
	}
	return float64(c.Job.GPUs()) / float64(gpus)
}

func (c *candidate) isLargeGang() bool { return c.gangFraction() >= largeGangFraction }
