package datasets

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/store"
)

func ownerOf(id model.JobID) store.CheckpointOwner {
	return store.CheckpointOwner{Cluster: id.Cluster, ID: id.ID, Submitted: id.Submitted.Unix()}
}

// Locate stores at which site each job with a checkpoint now runs, and returns where all data lies.
// The warnings tell of copies that have failed.
func (m *Manager) Locate(ctx context.Context, f *fleet.Fleet) (where Locations, warnings []string, err error) {
	copies, err := m.copier.Copies(ctx, f.Now)
	if err != nil {
		return Locations{}, nil, err
	}
	if m.checkpoints == nil {
		if m.checkpoints, err = m.store.Checkpoints(ctx); err != nil {
			return Locations{}, nil, err
		}
	}
	if moved := m.movedCheckpoints(f); len(moved) > 0 {
		if err := m.store.MoveCheckpoints(ctx, moved); err != nil {
			return Locations{}, nil, err
		}
		m.checkpoints = maps.Clone(m.checkpoints) // Earlier Locations keep theirs.
		maps.Copy(m.checkpoints, moved)
		maps.DeleteFunc(m.checkpoints, func(_ store.CheckpointOwner, site string) bool { return site == "" })
	}
	m.fleet = f
	return Locations{copies, m.copiesItself, m.checkpoints}, m.failures(copies), nil
}

// Stored returns where data lies by the store alone, for a replica that did not make the read. It changes nothing.
func (m *Manager) Stored(ctx context.Context, f *fleet.Fleet) (Locations, error) {
	where := Locations{CopiesItself: map[string]bool{}}
	for _, c := range f.Clusters {
		where.CopiesItself[c.Cluster] = !m.hasCommand() && slices.Contains(c.Can, model.ActionCopy)
	}
	var errCopies, errCheckpoints error
	where.Copies, errCopies = m.copier.Copies(ctx, f.Now)
	where.checkpoints, errCheckpoints = m.store.Checkpoints(ctx)
	return where, errors.Join(errCopies, errCheckpoints)
}

func (m *Manager) failures(copies []store.Copy) (warnings []string) {
	for _, row := range copies {
		what := fmt.Sprintf("the copy of dataset %s to %s", row.Dataset, row.Site)
		switch {
		case row.State == store.CopyFailed:
			until := row.Since.Add(time.Duration(m.config.Copy.ClosedFor)).Format(time.RFC3339)
			warnings = append(warnings, fmt.Sprintf("%s failed, and is not tried before %s: %s", what, until, row.Cause))
		case row.State != store.CopyDone && row.Failures > 0:
			warnings = append(warnings, fmt.Sprintf("%s failed, and is tried again: %s", what, row.Cause))
		}
	}
	return warnings
}

// movedCheckpoints returns the jobs that run at another site than is noted, and with no site those that are gone.
func (m *Manager) movedCheckpoints(f *fleet.Fleet) map[store.CheckpointOwner]string {
	moved := map[store.CheckpointOwner]string{}
	for _, c := range f.Clusters {
		if m.copiesItself[c.Cluster] {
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
			if at := f.PoolOf[c.Prefix+o.Holds[0].Node]; at != nil && at.Site != m.checkpoints[job] {
				moved[job] = at.Site
			}
		}
		for job := range m.checkpoints {
			if job.Cluster == c.Cluster && !present[job] {
				moved[job] = ""
			}
		}
	}
	return moved
}
