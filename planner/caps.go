package planner

import (
	"slices"

	"dayahead/model"
)

// setCaps returns the clusters' own limits, less what the jobs that are left alone take of them, and
// tells the planned jobs theirs.
func (m *Maker) setCaps(drafts []*draft) map[string]model.Cap {
	var caps map[string]model.Cap
	positive := func(n int) *int {
		if n <= 0 {
			return nil
		}
		return &n
	}
	for _, c := range m.clusters {
		for _, limit := range c.Limits {
			if caps == nil {
				caps = map[string]model.Cap{}
			}
			caps[c.prefix+limit.Name] = model.Cap{GPUs: positive(min(limit.GPUs, 1<<30)), Jobs: positive(min(limit.Jobs, 1<<30))}
		}
	}
	take := func(from *int, n int) {
		if from != nil {
			*from = max(0, *from-max(0, n))
		}
	}
	for _, d := range drafts {
		for _, name := range d.cluster.names(d.observed.Limits) {
			switch limit, known := caps[name]; {
			case !known || slices.Contains(d.job.Caps, name):
			case !d.isLeftAlone():
				d.job.Caps = append(d.job.Caps, name)
			case d.observed.Phase == model.PhaseRunning:
				take(limit.GPUs, d.observed.GPUs)
				take(limit.Jobs, 1)
			}
		}
	}
	return caps
}
