package draft

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/reach"
	"dayahead/planner/internal/store"
	"dayahead/planner/internal/times"
)

// setData sets Job.Data to the combination of the datasets in the job's data tag. It may also narrow the job's sites,
// because of a failed copy or the place of a checkpoint. A Job.Sites of nil means all sites.
func (d *Draft) setData() {
	for _, name := range d.Tags.Data {
		next, ok := d.dataset(name)
		switch data := d.Job.Data; {
		case !ok:
			d.Warn("data names %q, but there is no such dataset; add it under datasets", name)
		case data == nil:
			d.Job.Data = &next
		default:
			d.Job.Data = combine(data, &next)
		}
	}
	d.stayWithCheckpoint()
}

// stayWithCheckpoint keeps a job with a checkpoint tag at the site where it last ran, because Dayahead copies datasets but
// not checkpoints. If the job has run but the site is not known, it stays at its home sites.
func (d *Draft) stayWithCheckpoint() {
	locations := &d.maker.Data
	o := d.Observed
	if !locations.Known || !d.Tags.Checkpoint {
		return
	}
	if lastSite, known := locations.CheckpointSite(o.ID); known {
		d.keepSites(func(site string) bool { return site == lastSite })
	} else if o.Restarts > 0 || o.Earlier > 0 { // Earlier is the work that earlier runs have saved.
		d.keepSites(d.isHomeSite)
	}
}

// keepSites narrows the sites at which the job may start to those for which keep is true.
func (d *Draft) keepSites(keep func(site string) bool) {
	kept := []string{}
	for _, site := range d.maker.Fleet.SnapshotWithoutJobs.Sites {
		if (d.Job.Sites == nil || slices.Contains(d.Job.Sites, site.Name)) && keep(site.Name) {
			kept = append(kept, site.Name)
		}
	}
	if len(kept) < len(d.maker.Fleet.SnapshotWithoutJobs.Sites) {
		d.Job.Sites = kept
	}
}

// isHomeSite reports whether the job's scheduler could start the job at a site without Dayahead.
func (d *Draft) isHomeSite(site string) bool {
	return slices.ContainsFunc(d.Reach.Pools, func(p reach.Pool) bool { return p.Home && p.Site == site })
}

// addCopies adds Dayahead's own copies of the named dataset to data. A finished copy adds a site, and one that is under way
// adds an arrival time. A failed copy rules out its site, unless that is a home site of the job.
func (d *Draft) addCopies(name string, data *model.Data) {
	m := d.maker
	for _, stored := range m.Data.Copies {
		site := m.Fleet.SiteNamed(stored.Site)
		if stored.Dataset != name || site == nil || slices.Contains(data.Sites, stored.Site) {
			continue
		}
		switch {
		case stored.State == store.CopyDone:
			data.Sites = append(data.Sites, stored.Site)
		// The copy is under way.
		case stored.State != store.CopyFailed:
			// Steering lets a job start when its data is due. So an unfinished copy must not be due before the next snapshot
			// has checked it again.
			left := max(m.Data.TimeLeft(m.Fleet, stored), time.Duration(m.Config.Policy.Slot))
			setArrival(data, stored.Site, times.WholeSecond(d.Now.Add(left)))
		case d.isHomeSite(stored.Site):
			// Ruling out a home site could leave the job with no site. It would then be left alone, and its scheduler
			// would start it there without its data. So expect the data after the next attempt to copy it,
			// which comes ClosedFor after the failure.
			copyTime := times.Scale(time.Hour, site.CopyHours(data.GB))
			delay := time.Duration(m.Config.Copy.ClosedFor) + max(copyTime, time.Duration(m.Config.Policy.Slot))
			setArrival(data, stored.Site, times.WholeSecond(stored.Since.Add(delay)))
		default:
			d.keepSites(func(site string) bool { return site != stored.Site })
		}
	}
}

// combine returns the data of a job that reads both a and b. The sizes add up. The data is at a site only if both are, and
// arrives at a site when the later of the two does.
func combine(a, b *model.Data) *model.Data {
	sum := &model.Data{GB: a.GB + b.GB}
	sum.Sites = slices.DeleteFunc(slices.Clone(a.Sites), func(site string) bool { return !slices.Contains(b.Sites, site) })
	// addArrivals adds each site at which last is still to arrive, if other is there already or arrives no later.
	addArrivals := func(last, other *model.Data) {
		for site, at := range last.Arriving {
			otherAt, underWay := other.Arriving[site]
			if underWay && !otherAt.After(at) || slices.Contains(other.Sites, site) {
				setArrival(sum, site, at)
			}
		}
	}
	addArrivals(a, b)
	addArrivals(b, a)
	return sum
}

func setArrival(data *model.Data, site string, at time.Time) {
	if data.Arriving == nil {
		data.Arriving = map[string]time.Time{}
	}
	data.Arriving[site] = at
}

// dataset returns the size and the sites of the named dataset, from the configuration and from the job's cluster. ok is
// false if neither knows the name.
func (d *Draft) dataset(name string) (data model.Data, ok bool) {
	reported, isReported := d.Cluster.Datasets[name]
	configured, isConfigured := d.maker.Config.Datasets[name]
	data = model.Data{GB: configured.GB, Sites: append([]string{}, configured.Sites...)}
	// Dayahead's own copies count only for a dataset that the cluster does not report.
	if !isReported {
		d.addCopies(name, &data)
		return data, isConfigured
	}
	data.GB = reported.GB
	for _, site := range reported.Sites {
		site = d.maker.Fleet.SiteNameFrom(d.Cluster, site)
		if !slices.Contains(data.Sites, site) {
			data.Sites = append(data.Sites, site)
		}
	}
	for site, at := range reported.Arriving {
		// A copy that is overdue has still not arrived.
		if !at.After(d.Now) {
			at = d.Now.Add(time.Duration(d.maker.Config.Policy.Slot))
		}
		setArrival(&data, d.maker.Fleet.SiteNameFrom(d.Cluster, site), times.WholeSecond(at))
	}
	return data, true
}
