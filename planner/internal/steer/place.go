package steer

import (
	"cmp"
	"slices"
	"time"

	"dayahead/model"
)

// releaseOf returns when the scheduler should start a waiting job's planned run. Rent for a deadline
// is put off to the last moment, since own GPUs may still come free.
func (r *round) releaseOf(j *job) time.Time {
	if j.pool == nil || j.pool.Rent == nil {
		return j.Entry.Start
	}
	release := j.Entry.Start.Add(-time.Duration(j.pool.Rent.LeadTime))
	if !j.Planned.Deadline.IsZero() {
		margin := min(time.Duration(j.Planned.DeadlineMargin), j.Entry.End.Sub(j.Entry.Start)/4)
		release = release.Add(max(0, j.Planned.Deadline.Sub(j.Entry.End)-margin-r.slot))
	}
	if last, cancels := j.lastStart(); cancels {
		release = earlier(release, later(last, j.Entry.Start).Add(-time.Duration(j.pool.Rent.LeadTime)))
	}
	return release
}

func copyTime(j *job, to *pool) time.Duration {
	if j.Planned.Data == nil {
		return 0
	}
	return hours(j.Planned.Data.GB / to.site.Copy.GBPerHour)
}

func hours(h float64) time.Duration { return time.Duration(min(h, 1e6) * float64(time.Hour)) }

// dataBy reports whether a waiting job's data is at a pool's site by a time, with no further copy.
func (r *round) dataBy(j *job, p *pool, t time.Time) bool {
	data := j.Planned.Data
	if data == nil || data.GB == 0 || slices.Contains(data.Sites, p.site.Name) {
		return true
	}
	arrival, underWay := data.Arriving[p.site.Name]
	return underWay && !arrival.After(t)
}

func (r *round) copyData(j *job) {
	if j.pool == nil || r.dataBy(j, j.pool, r.Now.AddDate(100, 0, 0)) || !r.within(j, copyTime(j, j.pool)+r.copyAhead) {
		return
	}
	j.copyTo = j.pool.site.Name
	j.because(model.ActionCopy, "it is planned at "+j.copyTo+" for "+clock(j.Entry.Start))
}

// place says where a job may start, or holds it back if nowhere will do. Its home stays open to it
// wherever that does no harm, so that GPUs which come free early are not left idle.
func (r *round) place(j *job) {
	if j.Observed.Phase == model.PhaseRunning {
		return // It is writing its checkpoint, and a scheduler takes no such change yet.
	}
	booked := j.want.Reservation != nil
	var pools []string
	if !booked {
		pools = r.harmless(j)
		j.because(model.ActionPlacement, "elsewhere it would miss its deadline or its data")
	}
	if j.pool != nil && r.dataBy(j, j.pool, r.Now) && r.opens(j, booked || len(pools) == 0) {
		pools = append([]string{j.pool.Name}, slices.DeleteFunc(pools, func(name string) bool { return name == j.pool.Name })...)
		j.because(model.ActionPlacement, "it is planned in "+j.pool.Name+" for "+clock(j.Entry.Start))
	}
	switch {
	case len(pools) > 0 && (j.Strays || !sameSet(pools, j.Home)):
		j.want.Pools = j.local(pools)
	case len(pools) == 0 && j.pool != nil:
		j.want.Pools = r.ownOf(j)
		r.hold(j, "it waits for its place in "+j.pool.Name)
		return
	case len(pools) == 0:
		j.want.Pools = r.ownOf(j)
	}
	// A job with a reservation goes before all others, and would take any nodes that come free.
	switch {
	case booked && !r.within(j, r.due):
		r.hold(j, "its nodes are booked for "+clock(j.release))
	case j.squats():
		r.hold(j, "it is beyond its team's budget and cannot be paused, so it waits for GPUs that no other job needs")
	case j.Paused && booked && r.hasJobBefore(j):
		r.hold(j, "it was paused for a job that has yet to start")
	case j.Paused && j.Observed.NotBefore.After(r.Now) && (r.within(j, r.slot) || r.returnsByBoost(j) && !r.hasJobBefore(j)):
		j.want.StartTime = r.Now
		j.because(model.ActionStartTime, "it resumes without the scheduler's wait after a requeue")
	}
}

// ownOf returns the job's present placement without the rented pools, or nil if nothing is left.
func (r *round) ownOf(j *job) (pools []string) {
	for _, name := range j.Observed.Steering.Pools {
		if p := r.pools[j.Prefix+name]; p == nil || p.Rent == nil {
			pools = append(pools, name)
		}
	}
	return pools
}

// returnsByBoost reports whether a paused job gets its nodes back by standing first in the queue, for want of a reservation.
func (r *round) returnsByBoost(j *job) bool {
	return j.Paused && !j.may(model.ActionReservation) && r.within(j, r.wayBack)
}

// hasJobBefore reports whether another job is about to start on a job's planned nodes, before it.
func (r *round) hasJobBefore(j *job) bool {
	return slices.ContainsFunc(j.Entry.Nodes, func(node string) bool {
		return slices.ContainsFunc(r.staysOn(node), func(s stay) bool {
			return s.planned && s.job.queued() && s.from.Before(j.Entry.Start) && !s.from.After(r.freed())
		})
	})
}

// opens reports whether the time has come to let a job into its planned pool.
func (r *round) opens(j *job, nowhereElse bool) bool {
	placed := slices.Contains(j.Observed.Steering.Pools, j.local([]string{j.pool.Name})[0])
	switch {
	case j.pool.Rent != nil:
		return placed || r.Fresh && r.within(j, 0) && !r.barred(j)
	case placed:
		return nowhereElse || r.within(j, 2*r.due)
	}
	return nowhereElse || r.within(j, r.due)
}

// harmless returns the home pools that have the job's data, and are fast enough for its deadline.
// A job that is late anywhere may use those that are no slower than its planned one.
func (r *round) harmless(j *job) []string {
	return slices.DeleteFunc(slices.Clone(j.Home), func(name string) bool {
		p := r.pools[name]
		if !r.dataBy(j, p, r.Now) {
			return true
		}
		if j.Planned.Deadline.IsZero() || j.pool == nil || r.isEndangered(j) || p.speed >= j.pool.speed {
			return false
		}
		needs := hours(j.Planned.Work.Hours()/p.speed) + time.Duration(j.Planned.DeadlineMargin)
		return r.Now.Add(needs + r.slot).After(j.Planned.Deadline)
	})
}

// hold keeps a job from starting for a while. It never takes the job to where the scheduler would cancel it.
func (r *round) hold(j *job, reason string) {
	o := j.Observed
	until := earlier(later(cmp.Or(j.release, r.Now.Add(r.longestHold)), r.Now.Add(r.shortestHold)), r.Now.Add(r.longestHold)).Truncate(time.Second)
	if old := o.Steering.StartTime; old.After(earlier(r.Now.Add(r.renewHold), until.Add(-r.shortestHold/2))) && !old.After(until) {
		until = old
	}
	if r.isEndangered(j) || !o.Deadline.IsZero() && until.Add(o.Limit+r.longestHold).After(o.Deadline) || !until.After(o.NotBefore) {
		return
	}
	j.want.StartTime = until
	j.because(model.ActionStartTime, reason)
}
