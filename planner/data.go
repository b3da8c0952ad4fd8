package planner

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

// setData adds up the job's datasets. They count as lying only where all of them do, and as arriving
// where each lies or is on its way.
func (d *draft) setData() {
	for _, name := range d.claims.data {
		next, ok := d.dataset(name)
		switch data := d.job.Data; {
		case !ok:
			d.warn("data names %q, but there is no such dataset; add it under datasets", name)
		case data == nil:
			d.job.Data = &next
		default:
			d.job.Data = both(data, &next)
		}
	}
	d.stayWithCheckpoint()
}

// stayWithCheckpoint keeps a job that has run at the site where it did, since a dataset's copy does not hold its checkpoint.
func (d *draft) stayWithCheckpoint() {
	w, o := &d.maker.whereabouts, d.observed
	if own, read := w.ownCopies[d.cluster.Cluster]; own || !read || !d.claims.checkpoint {
		return
	}
	if ran, known := w.checkpoints[ownerOf(o.ID)]; known {
		d.keepSites(func(site string) bool { return site == ran })
	} else if o.Restarts > 0 || o.Earlier > 0 {
		d.keepSites(d.atHome)
	}
}

// strays reports whether a scheduler with several sites could start a job again away from its checkpoint.
func (m *Maker) strays(state *model.State, prefix string, o *model.Observed, job *model.Job) bool {
	return o.Restarts > 0 && job.Sites != nil && len(state.Sites) > 1 && slices.ContainsFunc(state.NodeSets[o.NodeSet], func(node string) bool {
		p := m.poolOf[prefix+node]
		return p != nil && !p.cloud && !slices.Contains(job.Sites, p.site)
	})
}

// keepSites narrows the sites at which the job may start.
func (d *draft) keepSites(keep func(site string) bool) {
	kept := []string{}
	for _, site := range d.maker.fleet.Sites {
		if (d.job.Sites == nil || slices.Contains(d.job.Sites, site.Name)) && keep(site.Name) {
			kept = append(kept, site.Name)
		}
	}
	if len(kept) < len(d.maker.fleet.Sites) {
		d.job.Sites = kept
	}
}

func (d *draft) atHome(site string) bool {
	return slices.ContainsFunc(d.reach.pools, func(p reachedPool) bool { return p.home && p.site == site })
}

// addCopies adds what Dayahead's own copies of a dataset have come to.
func (d *draft) addCopies(name string, data *model.Data) {
	m := d.maker
	for _, row := range m.whereabouts.copies {
		site := m.siteNamed(row.Site)
		if row.Dataset != name || site == nil || slices.Contains(data.Sites, row.Site) {
			continue
		}
		takes := scale(time.Hour, data.GB/site.Copy.GBPerHour)
		switch {
		case row.State == store.CopyDone:
			data.Sites = append(data.Sites, row.Site)
		case row.State != store.CopyFailed:
			// A job is released when its data is due, so that must not be before the next snapshot has looked again.
			soonest := d.now.Add(time.Duration(m.config.Policy.Slot))
			arrive(data, row.Site, whole(latest(row.Since.Add(takes), soonest)))
		case d.atHome(row.Site):
			// With its home closed it might fit nowhere, be left alone, and start there without its data.
			arrive(data, row.Site, whole(row.Since.Add(time.Duration(m.config.Copy.ClosedFor)+max(takes, time.Duration(m.config.Policy.Slot)))))
		default:
			d.keepSites(func(site string) bool { return site != row.Site })
		}
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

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
func (d *draft) dataset(name string) (data model.Data, ok bool) {
	seen, isSeen := d.cluster.Datasets[name]
	configured, isConfigured := d.maker.config.Datasets[name]
	data = model.Data{GB: configured.GB, Sites: append([]string{}, configured.Sites...)}
	if !isSeen {
		d.addCopies(name, &data)
		return data, isConfigured
	}
	data.GB = seen.GB
	for _, site := range seen.Sites {
		if site = d.cluster.siteName(site); !slices.Contains(data.Sites, site) {
			data.Sites = append(data.Sites, site)
		}
	}
	for site, at := range seen.Arriving {
		// A copy that is overdue has still not arrived.
		if !at.After(d.now) {
			at = d.now.Add(time.Duration(d.maker.config.Policy.Slot))
		}
		arrive(&data, d.cluster.siteName(site), whole(at))
	}
	return data, true
}
