package observed

import (
	"cmp"
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/times"
)

// MostGPUsPerNode is the largest number of GPUs on one node that a valid snapshot may have.
const MostGPUsPerNode = 10_000

// CutShort lists the schedulers' statuses for a run that was ended before its work was done. The length of such a run is
// only a lower bound on the job's run time.
var CutShort = []string{"PREEMPTED", "REQUEUED", "RESIZING", "NODE_FAIL", "BOOT_FAIL", "FailedToStart", "OutOfSync", "OwnerNotFound", "WorkloadSliceReplaced"}

// IsTurnStatus reports whether a scheduler's status for a waiting job says no more than that the job waits for its turn or
// for room. Any other status names an obstacle of the job's own.
func IsTurnStatus(status string) bool {
	return slices.Contains(turnStatuses, status)
}

var turnStatuses = []string{
	"", "PENDING", "Priority", "Resources", // Slurm's.
	"Pending", "QuotaReserved", // Kueue's.
	// Kueue gives these in the place of Pending under its feature gate UnadmittedWorkloadsObservability.
	"PendingEvaluation", "WaitingForQuota", "TopologyPlacementFailed", "WaitingForPreemptedWorkloads",
}

// GPUs returns how many GPUs a job asks for in all.
func GPUs(o *model.Observed) int { return cmp.Or(o.GPUs, o.Nodes*o.GPUsPerNode) }

// Limit returns a job's time limit, up to a year. The second result is false if the job has no limit, or the limit is not known.
func Limit(o *model.Observed) (time.Duration, bool) {
	// If the adapter gives no kind, any positive limit counts as set.
	set := o.LimitKind == model.LimitSet || o.LimitKind == "" && o.Limit > 0
	return min(o.Limit, times.Year), set
}

// EndedBefore reports whether a job is known to have ended before a time.
func EndedBefore(o *model.Observed, t time.Time) bool {
	return o.Phase == model.PhaseEnded && !o.Ended.IsZero() && o.Ended.Before(t)
}

// ShareOf returns how much of one node a job takes up, in GPUs. That is more than its whole GPUs if it also shares
// some. A Share that is NaN is ignored.
func ShareOf(h model.Hold) float64 {
	share := float64(max(0, h.GPUs))
	if h.Share > share {
		share = h.Share
	}
	return min(share, MostGPUsPerNode)
}

// WholeGPUs rounds a share of a node up to whole GPUs, ignoring floating-point error: 2.1 gives 3, but 2.0000001 gives 2.
func WholeGPUs(share float64) int { return int(math.Ceil(share - 1e-6)) }

// Position is a job's place in its scheduler's order, without Dayahead's boost.
type Position struct {
	tier     int
	priority int64
}

// PositionOf returns the position of a job.
func PositionOf(o *model.Observed) Position { return Position{o.Tier, o.Priority} }

// Compare is positive if the scheduler tries a before b.
func (a Position) Compare(b Position) int {
	return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.priority, b.priority))
}

// SchedulerOrder puts first the job that its scheduler tries first, with the boosts that are in force.
func SchedulerOrder(a, b *model.Observed) int {
	return cmp.Or(
		cmp.Compare(b.Tier, a.Tier),
		cmp.Compare(b.Priority+b.Steering.Boost, a.Priority+a.Steering.Boost),
		a.ID.Submitted.Compare(b.ID.Submitted),
	)
}
