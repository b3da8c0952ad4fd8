package steer

import (
	"slices"
	"time"

	"dayahead/model"
)

// chooseCopy asks for a copy of a waiting job's data to its planned site, unless the data is there or on its way.
// The copy should be done copyLead before the job's release, when the scheduler may start it. With the default of 2 hours,
// a copy that takes 1 hour is asked for 3 hours before the release.
func (r *round) chooseCopy(j *job) {
	// A time so late that every copy under way has arrived.
	eventually := r.Now.AddDate(100, 0, 0)
	if j.plannedPool == nil || j.hasDataBy(j.plannedPool, eventually) || !r.releasedWithin(j, j.copyTime()+r.copyLead) {
		return
	}
	// The plan counts only the copies that were under way when it was made. If those that begin in this round would make
	// the job late, it waits for the next replan, which knows of them and may choose another site.
	site := j.plannedPool.site
	shared := model.Site{Copy: site.Copy, CopyingGB: slices.Concat(site.CopyingGB, r.newCopiesGB[site.Name])}
	ends := r.Now.Add(fromHours(shared.CopyHours(j.Planned.Data.GB)))
	if r.newCopiesGB[site.Name] != nil && ends.After(j.releaseAt.Add(r.slotLength)) {
		return
	}
	r.newCopiesGB[site.Name] = append(r.newCopiesGB[site.Name], j.Planned.Data.GB)
	j.copyTo = site.Name
	j.setReason(model.ActionCopy, "it is planned at "+j.copyTo+" for "+formatTime(j.Entry.Start))
}

// copyTime returns how long a copy of the job's data to its planned site takes.
func (j *job) copyTime() time.Duration {
	if j.Planned.Data == nil {
		return 0
	}
	return fromHours(j.plannedPool.site.CopyHours(j.Planned.Data.GB))
}

// hasDataBy reports whether the job's data will be at a pool's site by a time, without a further copy.
// It is true for a job that has no data.
func (j *job) hasDataBy(p *pool, t time.Time) bool {
	data := j.Planned.Data
	if data == nil || data.GB == 0 || slices.Contains(data.Sites, p.site.Name) {
		return true
	}
	arrival, underWay := data.Arriving[p.site.Name]
	return underWay && !arrival.After(t)
}
