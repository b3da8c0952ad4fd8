package planner

import (
	"fmt"
	"slices"

	"dayahead/model"
)

// setChains links each waiting job to those that it comes after. It waits for the expected end of a running
// job that is left alone. If one that is left alone has yet to start, the job is left alone too.
func setChains(drafts []*draft) {
	var chained []*draft
	for _, d := range drafts {
		if len(d.observed.After) > 0 && d.observed.Phase == model.PhaseWaiting && !d.isLeftAlone() {
			chained = append(chained, d)
		}
	}
	if chained == nil {
		return
	}
	byID := make(map[string]*draft, len(drafts))
	for _, d := range slices.Backward(drafts) {
		byID[d.job.ID] = d
	}
	for again := true; again; {
		again = false
		for _, d := range chained {
			if !d.isLeftAlone() {
				d.leftAlone = d.link(byID)
				again = again || d.isLeftAlone()
			}
		}
	}
}

func (d *draft) link(byID map[string]*draft) error {
	d.job.After = nil
	for _, id := range d.cluster.names(d.observed.After) {
		switch before := byID[id]; {
		case before == nil: // It has ended.
		case before == d:
			return fmt.Errorf("it waits for job %s, which is itself", id)
		case !before.isLeftAlone():
			d.job.After = append(d.job.After, id)
		case before.observed.Phase == model.PhaseWaiting:
			return fmt.Errorf("it waits for job %s, whose start is not planned", id)
		default:
			if end := before.letsGo(max(1, d.maker.speedOf(before.cluster, before.observed))); end.After(d.job.NotBefore) {
				d.job.NotBefore = end
			}
		}
	}
	return nil
}
