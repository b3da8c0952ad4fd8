package snapshot

import (
	"fmt"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
)

// setDependencies makes each waiting job start after the jobs that it depends on, its predecessors.
func setDependencies(f *fleet.Fleet, drafts []*draft.Draft) {
	var dependents []*draft.Draft
	for _, d := range drafts {
		if len(d.Observed.After) > 0 && d.Observed.Phase == model.PhaseWaiting && !d.IsLeftAlone() {
			dependents = append(dependents, d)
		}
	}
	if dependents == nil {
		return
	}
	byID := make(map[string]*draft.Draft, len(drafts))
	// If two jobs have the same ID, the first is the one that is planned, so it must be written last.
	for _, d := range slices.Backward(drafts) {
		byID[d.Job.ID] = d
	}
	// Leaving one job alone also leaves alone the jobs that depend on it, so repeat until nothing changes.
	for again := true; again; {
		again = false
		for _, d := range dependents {
			if !d.IsLeftAlone() {
				d.LeftAlone = linkToPredecessors(f, d, byID)
				again = again || d.IsLeftAlone()
			}
		}
	}
}

// linkToPredecessors lists d's planned predecessors in d.Job.After. For a predecessor that runs but is left alone, it delays
// d until the expected end of that run. It returns an error, the reason to leave d alone, if d depends on itself or on a
// waiting job that is left alone.
func linkToPredecessors(f *fleet.Fleet, d *draft.Draft, byID map[string]*draft.Draft) error {
	d.Job.After = nil
	for _, id := range d.Cluster.Names(d.Observed.After) {
		switch predecessor := byID[id]; {
		case predecessor == nil: // The predecessor has ended.
		case predecessor == d:
			return fmt.Errorf("it waits for job %s, which is itself", id)
		case !predecessor.IsLeftAlone():
			d.Job.After = append(d.Job.After, id)
		case predecessor.Observed.Phase == model.PhaseWaiting:
			return fmt.Errorf("it waits for job %s, whose start is not planned", id)
		default:
			// The predecessor runs, but is left alone. SpeedOf is 0 if its nodes are unknown.
			speed := max(1, f.SpeedOf(predecessor.Cluster, predecessor.Observed))
			if end := predecessor.FreesNodesAt(speed); end.After(d.Job.NotBefore) {
				d.Job.NotBefore = end
			}
		}
	}
	return nil
}
