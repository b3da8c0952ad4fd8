package datasets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dayahead/internal/shell"
	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/store"
)

// A copy is written to the journal as a [model.Change] that sets the field "copy:SITE" of the object "dataset NAME" to "requested".
const (
	datasetObject = "dataset "
	copyField     = "copy:"
	copyRequested = "requested"
)

// copyingWriter wraps a cluster's writer. It carries out copies with the site's copy command, and passes everything else on.
type copyingWriter struct {
	adapter.Writer
	manager *Manager
}

// AddCopyingToWriters returns the clusters with each writer wrapped so that it also copies datasets between sites.
// Without a configured copy command, the writers stay as they are.
func (m *Manager) AddCopyingToWriters(clusters adapter.Clusters) adapter.Clusters {
	clusters = slices.Clone(clusters)
	for i := range clusters {
		if c := &clusters[i]; c.Writer != nil && m.hasCommand() {
			c.Writer = copyingWriter{c.Writer, m}
		}
	}
	return clusters
}

// Prepare turns a copy action into one change for each of the job's datasets that is neither at the target site nor on its
// way there.
func (w copyingWriter) Prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	m := w.manager
	if a.Kind != model.ActionCopy || m.copiesItself[a.Job.Cluster] {
		return w.Writer.Prepare(ctx, a)
	}
	if m.fleet == nil {
		return nil, errors.New("there is no plan yet to copy for")
	}
	datasets, site, err := m.datasetsAndSite(a)
	if err != nil {
		return nil, err
	}
	var changes []model.Change
	for _, name := range datasets {
		has, err := m.copier.Has(ctx, name, site, w.manager.readAt)
		if err != nil {
			return nil, err
		}
		if !has {
			changes = append(changes, model.Change{Object: datasetObject + name, Field: copyField + site, New: copyRequested, Once: true})
		}
	}
	return changes, nil
}

// Apply queues a copy, and does not wait for it.
func (w copyingWriter) Apply(ctx context.Context, c model.Change) error {
	if dataset, site, ok := parseCopy(c); ok {
		return w.manager.copier.Request(ctx, dataset, site, w.manager.readAt)
	}
	return w.Writer.Apply(ctx, c)
}

// Current returns "requested" for a copy that has been requested, whether it is queued, running, done or failed. Otherwise a
// copy has the value "".
func (w copyingWriter) Current(ctx context.Context, c model.Change) (string, error) {
	dataset, site, ok := parseCopy(c)
	if !ok {
		return w.Writer.Current(ctx, c)
	}
	copies, err := w.manager.copier.Copies(ctx, w.manager.readAt)
	if slices.ContainsFunc(copies, func(row store.Copy) bool { return row.Dataset == dataset && row.Site == site }) {
		return copyRequested, err
	}
	return "", err
}

// Command returns the command line of a change. For a copy, that is the command of the first attempt.
func (w copyingWriter) Command(c model.Change) string {
	if dataset, site, ok := parseCopy(c); ok {
		return shell.Line(w.manager.copier.Command(dataset, site, 0)...)
	}
	return w.Writer.Command(c)
}

// parseCopy returns the dataset and the target site of a change. ok is false if the change is not a copy.
func parseCopy(c model.Change) (dataset, site string, ok bool) {
	dataset, isDataset := strings.CutPrefix(c.Object, datasetObject)
	site, isCopy := strings.CutPrefix(c.Field, copyField)
	return dataset, site, isDataset && isCopy
}

// datasetsAndSite returns the configured datasets of an action's job, and the snapshot's name for the action's site.
func (m *Manager) datasetsAndSite(a model.Action) (datasets []string, site string, err error) {
	for _, c := range m.fleet.Clusters {
		i := slices.IndexFunc(c.Jobs, func(o model.Observed) bool { return observed.KeyOf(o.ID) == observed.KeyOf(a.Job) })
		if i < 0 {
			continue
		}
		tagged := settings.Grant(m.config, c.Cluster, &c.Jobs[i]).Data
		datasets = slices.DeleteFunc(tagged, func(name string) bool { return len(m.config.Datasets[name].Sites) == 0 })
		if name := m.fleet.SiteNameFrom(c, a.Site); m.fleet.SiteNamed(name) != nil {
			return datasets, name, nil
		}
		return nil, "", fmt.Errorf("there is no site %q to copy to", a.Site)
	}
	return nil, "", fmt.Errorf("job %s: %w", a.Job.ID, model.ErrGone)
}
