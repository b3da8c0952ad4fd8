package planner

import (
	"fmt"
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
