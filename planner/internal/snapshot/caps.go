package snapshot

import (
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
)

// setCaps returns the schedulers' caps by name, or nil if there are none, and lists in each planned job the caps that it is
// under. A running job that is left alone lowers its caps instead: if it holds 8 GPUs, a cap of 32 leaves 24 to the plan.
// A state calls its caps Limits.
func setCaps(f *fleet.Fleet, drafts []*draft.Draft) map[string]model.Cap {
	var caps map[string]model.Cap
	for _, c := range f.Clusters {
		for _, limit := range c.Limits {
			if caps == nil {
				caps = map[string]model.Cap{}
			}
			caps[c.Prefix+limit.Name] = model.Cap{GPUs: capValue(limit.GPUs), Jobs: capValue(limit.Jobs)}
		}
	}
	for _, d := range drafts {
		for _, name := range d.Cluster.Names(d.Observed.Limits) {
			switch limit, known := caps[name]; {
			case !known || slices.Contains(d.Job.Caps, name): // Skip a cap that is unknown or listed twice.
			case !d.IsLeftAlone():
				d.Job.Caps = append(d.Job.Caps, name)
			case d.Observed.Phase == model.PhaseRunning:
				subtract(limit.GPUs, d.Observed.GPUs)
				subtract(limit.Jobs, 1)
			}
		}
	}
	return caps
}

// capValue turns a scheduler's limit into a field of a [model.Cap]. A limit of zero or less means no cap, which is nil there.
func capValue(limit int) *int {
	if limit <= 0 {
		return nil
	}
	const largest = 1 << 30 // Fits 32 bits, and is far above any real fleet.
	return new(min(limit, largest))
}

// subtract lowers a field of a [model.Cap] by used, but not below zero. A nil field stays without a cap.
func subtract(left *int, used int) {
	if left != nil {
		*left = max(0, *left-max(0, used))
	}
}
