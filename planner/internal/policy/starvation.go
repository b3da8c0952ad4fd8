package policy

import (
	"time"

	"dayahead/planner/internal/times"
)

// overdue reports whether a job has used up its patience.
func (d *candidate) overdue() bool { return d.policy.Config.Patience > 0 && d.Waited() >= d.patience() }

// patience is less for a larger gang. One that needs a quarter of the GPUs open to it has none: it starts only
// when the cluster drains for it, which each job that passes it puts off.
func (d *candidate) patience() time.Duration {
	return times.Scale(time.Duration(d.policy.Config.Patience), max(0, 1-4*d.fleetShare()))
}

// fleetShare returns the share of the GPUs open to a gang that it needs, and zero for a job on one node.
func (d *candidate) fleetShare() float64 {
	if d.Job.Nodes == 1 || d.Reach.GPUs == 0 {
		return 0
	}
	return float64(d.Job.GPUs()) / d.Reach.GPUs
}

// starved returns how much of its patience a waiting job has used since it came, or was last paused.
// The larger it is, the less patience it has.
func (d *candidate) starved() float64 {
	if d.Job.Running != nil || d.policy.Config.Patience == 0 {
		return 0
	}
	waited := d.Waited()
	if at, paused := d.policy.Facts.Pauses.Of(d.Observed); paused {
		waited = min(waited, d.Now.Sub(at))
	}
	return (waited.Seconds() + 1) / (d.patience().Seconds() + 1)
}

// isLarge reports whether a gang needs a quarter of the GPUs that are open to it.
func (d *candidate) isLarge() bool { return d.fleetShare() >= 0.25 }
