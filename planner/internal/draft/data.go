package draft

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/reach"
	"dayahead/planner/internal/store"
	"dayahead/planner/internal/times"
)

// setData adds up the job's datasets. They count as lying only where all of them do, and as arriving
// where each lies or is on its way.
func (d *Draft) setData() {
	for _, name := range d.Tags.Data {
		next, ok := d.dataset(name)
		switch data := d.Job.Data; {
		case !ok:
			d.Warn("data names %q, but there is no such dataset; add it under datasets", name)
		case data == nil:
			d.Job.Data = &next
		default:
			d.Job.Data = both(data, &next)
		}
	}
	d.stayWithCheckpoint()
}

// stayWithCheckpoint keeps a job that has run at the site where it did, since a dataset's copy does not hold its checkpoint.
func (d *Draft) stayWithCheckpoint() {
	where, o := &d.maker.Data, d.Observed
	if own, read := where.CopiesItself[d.Cluster.Cluster]; own || !read || !d.Tags.Checkpoint {
		return
	}
	if ran, known := where.CheckpointSite(o.ID); known {
		d.keepSites(func(site string) bool { return site == ran })
	} else if o.Restarts > 0 || o.Earlier > 0 {
		d.keepSites(d.atHome)
	}
}

// keepSites narrows the sites at which the job may start.
func (d *Draft) keepSites(keep func(site string) bool) {
	kept := []string{}
	for _, site := range d.maker.Fleet.Empty.Sites {
		if (d.Job.Sites == nil || slices.Contains(d.Job.Sites, site.Name)) && keep(site.Name) {
			kept = append(kept, site.Name)
		}
	}
	if len(kept) < len(d.maker.Fleet.Empty.Sites) {
		d.Job.Sites = kept
	}
}

func (d *Draft) atHome(site string) bool {
	return slices.ContainsFunc(d.Reach.Pools, func(p reach.Pool) bool { return p.Home && p.Site == site })
}

// addCopies adds what Dayahead's own copies of a dataset have come to.
func (d *Draft) addCopies(name string, data *model.Data) {
	m := d.maker
	for _, row := range m.Data.Copies {
		site := m.Fleet.SiteNamed(row.Site)
		if row.Dataset != name || site == nil || slices.Contains(data.Sites, row.Site) {
			continue
		}
		takes := times.Scale(time.Hour, data.GB/site.Copy.GBPerHour)
		switch {
		case row.State == store.CopyDone:
			data.Sites = append(data.Sites, row.Site)
		case row.State != store.CopyFailed:
			// A job is released when its data is due, so that must not be before the next snapshot has looked again.
			soonest := d.Now.Add(time.Duration(m.Config.Policy.Slot))
			arrive(data, row.Site, times.Whole(times.Latest(row.Since.Add(takes), soonest)))
		case d.atHome(row.Site):
			// With its home closed it might fit nowhere, be left alone, and start there without its data.
			arrive(data, row.Site, times.Whole(row.Since.Add(time.Duration(m.Config.Copy.ClosedFor)+max(takes, time.Duration(m.Config.Policy.Slot)))))
		default:
			d.keepSites(func(site string) bool { return site != row.Site })
		}
	}
}

func both(a, b *model.Data) *model.Data {
	sum := &model.Data{GB: a.GB + b.GB}
	sum.Sites = slices.DeleteFunc(slices.Clone(a.Sites), func(site string) bool { return !slices.Contains(b.Sites, site) })
	for _, pair := range [...][2]*model.Data{{a, b}, {b, a}} {
		for site, at := range pair[0].Arriving {
			if other, underWay := pair[1].Arriving[site]; underWay && !other.After(at) || slices.Contains(pair[1].Sites, site) {
				arrive(sum, site, at)
			}
		}
	}
	return sum
}

func arrive(data *model.Data, site string, at time.Time) {
	if data.Arriving == nil {
		data.Arriving = map[string]time.Time{}
	}
	data.Arriving[site] = at
}

// dataset joins what the cluster knows of a dataset with what is configured.
func (d *Draft) dataset(name string) (data model.Data, ok bool) {
	seen, isSeen := d.Cluster.Datasets[name]
	configured, isConfigured := d.maker.Config.Datasets[name]
	data = model.Data{GB: configured.GB, Sites: append([]string{}, configured.Sites...)}
	if !isSeen {
		d.addCopies(name, &data)
		return data, isConfigured
	}
	data.GB = seen.GB
	for _, site := range seen.Sites {
		if site = d.Cluster.SiteName(site); !slices.Contains(data.Sites, site) {
			data.Sites = append(data.Sites, site)
		}
	}
	for site, at := range seen.Arriving {
		// A copy that is overdue has still not arrived.
		if !at.After(d.Now) {
			at = d.Now.Add(time.Duration(d.maker.Config.Policy.Slot))
		}
		arrive(&data, d.Cluster.SiteName(site), times.Whole(at))
	}
	return data, true
}
