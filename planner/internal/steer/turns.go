package steer

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"dayahead/model"
)

// markNextInLine marks, under budgets, the few waiting jobs of each size that have the highest weight, whether or not the
// plan starts them soon. They will be boosted. So whatever GPUs come free before the next tick, the scheduler gives them
// to a team whose turn it is, and not to the job with the highest priority of its own.
func (r *round) markNextInLine() {
	if r.Snapshot.Teams == nil {
		return // There are no budgets.
	}
	// Leave out the jobs that have no weight, that have a booking, or that could not start now.
	candidates := slices.DeleteFunc(slices.Clone(r.waiting), func(j *job) bool {
		return j.Planned.Weight == nil || j.Planned.Booked != nil || r.isHeldOverBudget(j) || r.cannotTakeNodes(j) ||
			j.Planned.NotBefore.After(r.freeIfPausedNow())
	})
	// A job's weight is a factor on its class's Value, the price of a GPU-hour of its work. So the product compares any two jobs.
	worth := func(j *job) float64 { return *j.Planned.Weight * r.Snapshot.Policy.Classes[j.Planned.Class].Value }
	slices.SortStableFunc(candidates, func(a, b *job) int { return cmp.Compare(worth(b), worth(a)) })

	// Sizes go by powers of two: 1 GPU, 2, 3 to 4, 5 to 8, and so on.
	type size struct {
		cluster  string
		log2GPUs int
	}
	seen := map[size]int{}
	for _, j := range candidates {
		s := size{j.Prefix, bits.Len(uint(j.Planned.GPUs() - 1))}
		seen[s]++
		most := nextInLinePerSize
		if j.Observed.Steering.Boost != 0 {
			most *= keepFactor // A job keeps its boost further down the line, which spares writes.
		}
		j.nextInLine = seen[s] <= most
	}
}

// isHeldOverBudget reports whether the snapshot keeps a job from starting because it is beyond its team's budget,
// and could not be paused once it ran. The snapshot marks such a job by a NotBefore at the horizon.
func (r *round) isHeldOverBudget(j *job) bool {
	planned := j.Planned
	horizon := r.Snapshot.Now.Add(time.Duration(r.Snapshot.Policy.Horizon))
	return planned.Charge == model.Free && !planned.Checkpoint && planned.NotBeforeReason != "" && planned.NotBefore.Equal(horizon)
}
