package snapshot

import (
	"fmt"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
)

// setChains links each waiting job to those that it comes after. It waits for the expected end of a running
// job that is left alone. If one that is left alone has yet to start, the job is left alone too.
func setChains(f *fleet.Fleet, drafts []*draft.Draft) {
	var chained []*draft.Draft
	for _, d := range drafts {
		if len(d.Observed.After) > 0 && d.Observed.Phase == model.PhaseWaiting && !d.IsLeftAlone() {
			chained = append(chained, d)
		}
	}
	if chained == nil {
		return
	}
	byID := make(map[string]*draft.Draft, len(drafts))
	for _, d := range slices.Backward(drafts) {
		byID[d.Job.ID] = d
	}
	for again := true; again; {
		again = false
		for _, d := range chained {
			if !d.IsLeftAlone() {
				d.LeftAlone = link(f, d, byID)
				again = again || d.IsLeftAlone()
			}
		}
	}
}

func link(f *fleet.Fleet, d *draft.Draft, byID map[string]*draft.Draft) error {
	d.Job.After = nil
	for _, id := range d.Cluster.Names(d.Observed.After) {
		switch before := byID[id]; {
		case before == nil: // It has ended.
		case before == d:
			return fmt.Errorf("it waits for job %s, which is itself", id)
		case !before.IsLeftAlone():
			d.Job.After = append(d.Job.After, id)
		case before.Observed.Phase == model.PhaseWaiting:
			return fmt.Errorf("it waits for job %s, whose start is not planned", id)
		default:
			if end := before.FreesNodesAt(max(1, f.SpeedOf(before.Cluster, before.Observed))); end.After(d.Job.NotBefore) {
				d.Job.NotBefore = end
			}
		}
	}
	return nil
}
