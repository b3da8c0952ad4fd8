package planner

import (
	"slices"
	"time"

	"dayahead/model"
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
func (d *draft) dataset(name string) (data model.Data, ok bool) {
	seen, isSeen := d.cluster.Datasets[name]
	configured, isConfigured := d.maker.config.Datasets[name]
	data = model.Data{GB: configured.GB, Sites: append([]string{}, configured.Sites...)}
	if !isSeen {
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
