package snapshot

import (
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
)

// setCaps returns the clusters' own limits, less what the jobs that are left alone take of them, and
// tells the planned jobs theirs.
func setCaps(f *fleet.Fleet, drafts []*draft.Draft) map[string]model.Cap {
	var caps map[string]model.Cap
	positive := func(n int) *int {
		if n <= 0 {
			return nil
		}
		return &n
	}
	for _, c := range f.Clusters {
		for _, limit := range c.Limits {
			if caps == nil {
				caps = map[string]model.Cap{}
			}
			caps[c.Prefix+limit.Name] = model.Cap{GPUs: positive(min(limit.GPUs, 1<<30)), Jobs: positive(min(limit.Jobs, 1<<30))}
		}
	}
	take := func(from *int, n int) {
		if from != nil {
			*from = max(0, *from-max(0, n))
		}
	}
	for _, d := range drafts {
		for _, name := range d.Cluster.Names(d.Observed.Limits) {
			switch limit, known := caps[name]; {
			case !known || slices.Contains(d.Job.Caps, name):
			case !d.IsLeftAlone():
				d.Job.Caps = append(d.Job.Caps, name)
			case d.Observed.Phase == model.PhaseRunning:
				take(limit.GPUs, d.Observed.GPUs)
				take(limit.Jobs, 1)
			}
		}
	}
	return caps
}
