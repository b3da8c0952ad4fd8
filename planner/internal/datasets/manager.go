// Package datasets knows at which sites the jobs' data and checkpoints lie, and turns an action to copy
// data into a run of the site's copy command. docs/data.md explains it to administrators.
// Start at [Manager.Locate] for where data lies, and at [Manager.AddCopyingToWriters] for copying.
package datasets

import (
	"context"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/copier"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/store"
)

// Manager follows where the datasets and the jobs' checkpoints lie, and has datasets copied.
// Only Stop and Stored may be called while another method runs.
type Manager struct {
	config *settings.Config
	store  *store.Store
	copier *copier.Copier

	// readAt is the time of the last read. copiesItself is true for the clusters of that read which copy datasets without
	// Dayahead's command.
	readAt       time.Time
	copiesItself map[string]bool
	// checkpoints gives the site at which each job with a checkpoint tag last ran. It is nil until Locate has loaded it from
	// the store.
	checkpoints map[store.CheckpointOwner]string
	// fleet is the fleet of the last call of Locate, or nil.
	fleet *fleet.Fleet
}

// Locations says where data lies at the time of one read. The zero value knows of no copy and no checkpoint.
type Locations struct {
	// Copies are those that Dayahead has made, is making, or has lately failed to make.
	Copies []store.Copy
	// Known is false in the zero value, which stands for a caller that keeps no record of checkpoints.
	Known bool

	datasets    map[string]model.Dataset
	checkpoints map[store.CheckpointOwner]string
}

// CheckpointSite returns the site at which a job with a checkpoint tag last ran, if that is known.
func (l *Locations) CheckpointSite(id model.JobID) (site string, known bool) {
	site, known = l.checkpoints[ownerOf(id)]
	return site, known
}

// New returns a manager that keeps its records in s. No copy starts before [Manager.Advance].
func New(config *settings.Config, s *store.Store) *Manager {
	return &Manager{config: config, store: s, copier: copier.New(config.Copy, config.Datasets, s)}
}

// Stop ends the copy commands that are running.
func (m *Manager) Stop() { m.copier.Stop() }

// Forget drops what the manager has cached, so that the next Locate loads it from the store. Call it when another replica
// may have been the leader, and changed the store.
func (m *Manager) Forget() { m.checkpoints, m.fleet = nil, nil }

func (m *Manager) hasCommand() bool { return len(m.config.Copy.Command) > 0 }

// NoteRead records which clusters of a read copy data by themselves. If the site has a copy command, Dayahead can copy for
// the others. So NoteRead adds [model.ActionCopy] to their lists of supported actions (Can), unless such a list is empty.
func (m *Manager) NoteRead(states []model.State, now time.Time) {
	m.readAt = now
	m.copiesItself = map[string]bool{}
	for i := range states {
		state := &states[i]
		m.copiesItself[state.Cluster] = slices.Contains(state.Can, model.ActionCopy)
		if !m.copiesItself[state.Cluster] && len(state.Can) > 0 && m.hasCommand() {
			state.Can = append(slices.Clip(state.Can), model.ActionCopy)
		}
	}
}

// AdvanceCopies starts the copies that are due. While steering is halted, it stops those that run instead.
func (m *Manager) AdvanceCopies(ctx context.Context, clusters adapter.Clusters, now time.Time) error {
	mayCopy := func(c adapter.Cluster) bool { return adapter.ModeOf(&c, model.ActionCopy) != settings.Shadow }
	if !m.hasCommand() || !slices.ContainsFunc(clusters, mayCopy) {
		return nil
	}
	signals, err := m.store.Signals(ctx)
	if err != nil {
		return err
	}
	if signals.HaltedBy != "" {
		m.copier.Stop()
		return nil
	}
	return m.copier.Advance(ctx, now)
}
