package datasets

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/store"
)

// ownerOf returns the key under which the store has the site of a job's checkpoint.
func ownerOf(id model.JobID) store.CheckpointOwner {
	return store.CheckpointOwner{Cluster: id.Cluster, ID: id.ID, Submitted: id.Submitted.Unix()}
}

// Locate returns where datasets and checkpoints lie. It first stores the site at which each job with a checkpoint tag now
// runs, since the job will write its checkpoint there. The warnings name the copies that have failed.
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
		m.checkpoints = maps.Clone(m.checkpoints) // Locations that were returned earlier still use the old map.
		maps.Copy(m.checkpoints, moved)
		maps.DeleteFunc(m.checkpoints, func(_ store.CheckpointOwner, site string) bool { return site == "" })
	}
	m.fleet = f
	return Locations{Copies: copies, Known: true, datasets: m.config.Datasets, checkpoints: m.checkpoints}, m.failureWarnings(copies), nil
}

// Stored is like Locate, but goes by the store alone and changes nothing. It is for a replica that did not read the clusters
// itself.
func (m *Manager) Stored(ctx context.Context, f *fleet.Fleet) (Locations, error) {
	where := Locations{Known: true, datasets: m.config.Datasets}
	var errCopies, errCheckpoints error
	where.Copies, errCopies = m.copier.Copies(ctx, f.Now)
	where.checkpoints, errCheckpoints = m.store.Checkpoints(ctx)
	return where, errors.Join(errCopies, errCheckpoints)
}

// failureWarnings returns a warning for each copy that was given up, or that is being retried.
func (m *Manager) failureWarnings(copies []store.Copy) (warnings []string) {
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

// movedCheckpoints returns the changes to m.checkpoints that a read shows: the new site of each job that runs at another
// site than is recorded, and "" for each job that has ended or is gone.
func (m *Manager) movedCheckpoints(f *fleet.Fleet) map[store.CheckpointOwner]string {
	moved := map[store.CheckpointOwner]string{}
	for _, c := range f.Clusters {
		present := map[store.CheckpointOwner]bool{}
		for i := range c.Jobs {
			o := &c.Jobs[i]
			if _, tagged := o.Tags["checkpoint"]; !tagged || o.Phase == model.PhaseEnded {
				continue
			}
			job := ownerOf(o.ID)
			present[job] = true
			if len(o.Holds) == 0 {
				if site := m.checkpointElsewhere(f, o); site != "" {
					moved[job] = site
				}
				continue
			}
			if pool := f.PoolOf[c.Prefix+o.Holds[0].Node]; pool != nil && pool.Site != m.checkpoints[job] {
				moved[job] = pool.Site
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

// checkpointElsewhere returns the site of a requeued job's checkpoint, if that is recorded for another cluster of the job's
// federation. A job that ran there is listed at its origin again while it waits.
func (m *Manager) checkpointElsewhere(f *fleet.Fleet, o *model.Observed) (site string) {
	if !o.Federated || o.Restarts == 0 {
		return ""
	}
	for _, c := range f.Clusters {
		there := ownerOf(o.ID)
		there.Cluster = c.Cluster
		if c.Cluster != o.ID.Cluster && m.checkpoints[there] != "" {
			return m.checkpoints[there]
		}
	}
	return ""
}
