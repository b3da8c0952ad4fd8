package planner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

// whereabouts is what the store knows of data and checkpoints, at the time of a read.
type whereabouts struct {
	at     time.Time
	copies []store.Copy
	// checkpoints gives the site at which a job last ran.
	checkpoints map[store.CheckpointOwner]string
	// ownCopies marks the clusters that make copies themselves, of checkpoints too.
	ownCopies map[string]bool
}

func ownerOf(id model.JobID) store.CheckpointOwner {
	return store.CheckpointOwner{Cluster: id.Cluster, ID: id.ID, Submitted: id.Submitted.Unix()}
}

// offerCopies adds copying to what the clusters just read can do, and keeps the copies going unless steering is halted.
func (p *Planner) offerCopies(ctx context.Context, c *Cycle) {
	own := map[string]bool{}
	for i := range c.States {
		state := &c.States[i]
		own[state.Cluster] = slices.Contains(state.Can, model.ActionCopy)
		if !own[state.Cluster] && len(state.Can) > 0 && len(p.config.Copy.Command) > 0 {
			state.Can = append(slices.Clip(state.Can), model.ActionCopy)
		}
	}
	p.whereabouts.at, p.whereabouts.ownCopies = c.At, own
	if len(p.config.Copy.Command) == 0 || !slices.ContainsFunc(p.clusters, func(c Cluster) bool { return c.modeOf(model.ActionCopy) != Shadow }) {
		return
	}
	halt, err := p.Halted(ctx)
	if halt != nil {
		p.copier.Stop()
	} else if err == nil {
		err = p.copier.Advance(ctx, c.At)
	}
	if err != nil {
		c.Warnings = append(c.Warnings, fmt.Sprintf("copies are held up: %v", err))
	}
}

// locate tells a maker where data and checkpoints lie.
func (p *Planner) locate(ctx context.Context, m *Maker) (err error) {
	w := &p.whereabouts
	if w.copies, err = p.copier.Copies(ctx, m.now); err != nil {
		return err
	}
	for _, row := range w.copies {
		switch what := fmt.Sprintf("the copy of dataset %s to %s", row.Dataset, row.Site); {
		case row.State == store.CopyFailed:
			until := row.Since.Add(time.Duration(p.config.Copy.ClosedFor)).Format(time.RFC3339)
			m.warnings = append(m.warnings, fmt.Sprintf("%s failed, and is not tried before %s: %s", what, until, row.Cause))
		case row.State != store.CopyDone && row.Failures > 0:
			m.warnings = append(m.warnings, fmt.Sprintf("%s failed, and is tried again: %s", what, row.Cause))
		}
	}
	if w.checkpoints == nil {
		if w.checkpoints, err = p.store.Checkpoints(ctx); err != nil {
			return err
		}
	}
	if moved := w.movedCheckpoints(m); len(moved) > 0 {
		if err := p.store.MoveCheckpoints(ctx, moved); err != nil {
			return err
		}
		maps.Copy(w.checkpoints, moved)
		maps.DeleteFunc(w.checkpoints, func(_ store.CheckpointOwner, site string) bool { return site == "" })
	}
	m.whereabouts = *w
	return nil
}

// movedCheckpoints returns the jobs that run at another site than is noted, and with no site those that are gone.
func (w *whereabouts) movedCheckpoints(m *Maker) map[store.CheckpointOwner]string {
	moved := map[store.CheckpointOwner]string{}
	for _, c := range m.clusters {
		if w.ownCopies[c.Cluster] {
			continue
		}
		present := map[store.CheckpointOwner]bool{}
		for i := range c.Jobs {
			o := &c.Jobs[i]
			if _, tagged := o.Tags["checkpoint"]; !tagged || o.Phase == model.PhaseEnded {
				continue
			}
			job := ownerOf(o.ID)
			present[job] = true
			if len(o.Holds) == 0 {
				continue
			}
			if at := m.poolOf[c.prefix+o.Holds[0].Node]; at != nil && at.site != w.checkpoints[job] {
				moved[job] = at.site
			}
		}
		for job := range w.checkpoints {
			if job.Cluster == c.Cluster && !present[job] {
				moved[job] = ""
			}
		}
	}
	return moved
}
