package sim

import (
	"fmt"
	"slices"

	"dayahead/model"
)

// dataset is data that a job needs at the site where it starts.
type dataset struct {
	name string
	gb   float64
	// written is when the data exists, and so when a copy can begin. arrival has, by the index of a site, when the
	// data is there: Never if no copy has begun, and -Never if it needed no copy.
	written int64
	arrival []int64
	// cached is what Read last showed of the dataset, or nil if that is out of date.
	cached *model.Dataset
}

// newDataset returns a dataset that is at no site yet. Its data has always existed: -Never is earlier than any time, as
// Never is later.
func (c *Cluster) newDataset(name string, gb float64) *dataset {
	return &dataset{name: name, gb: gb, written: -Never, arrival: slices.Repeat([]int64{Never}, len(c.scenario.Sites))}
}

func (c *Cluster) loadDatasets() error {
	for name, given := range c.scenario.Datasets {
		d := c.newDataset(name, given.GB)
		for _, site := range given.Sites {
			i, ok := c.sites[site]
			if !ok {
				return fmt.Errorf("dataset %s: there is no site %q", name, site)
			}
			d.arrival[i] = -Never
		}
		c.datasets[name] = d
	}
	return nil
}

// leaveCheckpoint gives a job that has data a dataset of its own, which exists only at the site where the job ran,
// from the time written. The checkpoint travels with the data, so copies that were made earlier no longer serve.
func (c *Cluster) leaveCheckpoint(t *Ticket, written int64) {
	if t.data == nil {
		return
	}
	t.data = c.newDataset(t.job.Data+"@"+t.job.ID, t.data.gb)
	t.data.written = written
	t.data.arrival[t.Pool.site] = -Never
}

// dataAt returns when the job's data is at a site, or Never if no copy has begun. A job without data gets -Never.
func (t *Ticket) dataAt(site int) int64 {
	if t.data == nil {
		return -Never
	}
	return t.data.arrival[site]
}
