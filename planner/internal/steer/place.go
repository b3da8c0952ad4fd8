package steer

import (
	"slices"
	"time"

	"dayahead/model"
)

// releaseTime returns when the scheduler should be allowed to start a waiting job's planned run.
//
// In the site's own pools that is the planned start. In a rented pool it is earlier by the time that the nodes take to
// boot. Renting for a deadline is put off to the last safe moment, since the site's own GPUs may still come free.
func (r *round) releaseTime(j *job) time.Time {
	if j.plannedPool == nil || j.plannedPool.Rent == nil {
		return j.Entry.Start
	}
	boot := time.Duration(j.plannedPool.Rent.LeadTime)
	release := j.Entry.Start.Add(-boot)
	if j.hasDeadline() {
		margin := min(time.Duration(j.Planned.DeadlineMargin), j.runLength()/rentMarginDivisor)
		spare := j.Planned.Deadline.Sub(j.Entry.End) - margin - r.slotLength
		release = release.Add(max(0, spare))
	}
	// Putting the start off must not get the job cancelled by its scheduler.
	if last, ok := j.lastSafeStart(); ok {
		release = earlier(release, later(last, j.Entry.Start).Add(-boot))
	}
	return release
}

// choosePlacement decides in which pools a waiting job may start, and whether it is held. The result goes into j.want,
// which has the values that the job's levers should have.
//
// The job's home pools stay open to it wherever that does no harm, so that GPUs which come free early are not left idle.
// Its planned pool is added when the start is near. A job with a reservation gets only its planned pool.
func (r *round) choosePlacement(j *job) {
	if j.Observed.Phase == model.PhaseRunning {
		return // The job is still writing its checkpoint, and a scheduler takes no such change for a running job.
	}
	reserved := j.want.Reservation != nil
	var pools []string
	if !reserved {
		pools = r.suitableHomePools(j)
		j.setReason(model.ActionPlacement, "elsewhere it would miss its deadline or its data")
	}
	if j.plannedPool != nil && j.hasDataBy(j.plannedPool, r.Now) && r.isTimeForPlannedPool(j, len(pools) == 0) {
		others := slices.DeleteFunc(pools, func(name string) bool { return name == j.plannedPool.Name })
		pools = append([]string{j.plannedPool.Name}, others...)
		j.setReason(model.ActionPlacement, "it is planned in "+j.plannedPool.Name+" for "+formatTime(j.Entry.Start))
	}
	switch {
	// No pool suits the job now. It keeps its present placement, but must not start on rented nodes.
	case len(pools) == 0:
		j.want.Pools = r.placementWithoutRent(j)
	// The home pools need no placement, unless the scheduler would also start the job at a site where it must not run.
	case j.NeedsPlacement || !sameSet(pools, j.Home):
		j.want.Pools = j.localNames(pools)
	}
	if len(pools) == 0 && j.plannedPool != nil {
		r.hold(j, "it waits for its place in "+j.plannedPool.Name)
	} else {
		r.chooseStartTime(j)
	}
}

// suitableHomePools returns the job's home pools that have its data now, and are fast enough for its deadline.
// A pool that is no slower than the planned one always counts as fast enough, as does any for a job at risk of cancellation.
func (r *round) suitableHomePools(j *job) []string {
	return slices.DeleteFunc(slices.Clone(j.Home), func(name string) bool {
		p := r.pools[name]
		if !j.hasDataBy(p, r.Now) {
			return true
		}
		if !j.hasDeadline() || j.plannedPool == nil || r.risksCancellation(j) || p.speed >= j.plannedPool.speed {
			return false
		}
		needs := fromHours(j.Planned.Work.Hours()/p.speed) + time.Duration(j.Planned.DeadlineMargin)
		return r.Now.Add(needs + r.slotLength).After(j.Planned.Deadline)
	})
}

// isTimeForPlannedPool reports whether a job should be let into its planned pool now. nowhereElse is set if no other pool
// is open to the job. A rented pool costs money, so it is opened only at the release time, and by a fresh plan: one
// that was made from this same read. A pool that is open already stays so for longer, which spares writes.
func (r *round) isTimeForPlannedPool(j *job, nowhereElse bool) bool {
	alreadyPlaced := slices.Contains(j.Observed.Steering.Pools, j.localName(j.plannedPool.Name))
	switch {
	case j.plannedPool.Rent != nil:
		return alreadyPlaced || r.Fresh && r.releasedWithin(j, 0) && !r.cannotTakeNodes(j) // Within 0 is now.
	case alreadyPlaced:
		return nowhereElse || r.releasedWithin(j, keepFactor*r.lookAhead)
	}
	return nowhereElse || r.releasedWithin(j, r.lookAhead)
}

// placementWithoutRent returns the job's placement that is in force, without the rented pools, or nil if nothing is left.
func (r *round) placementWithoutRent(j *job) (pools []string) {
	for _, name := range j.Observed.Steering.Pools {
		if p := r.pools[j.Prefix+name]; p == nil || p.Rent == nil {
			pools = append(pools, name)
		}
	}
	return pools
}
