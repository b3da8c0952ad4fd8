package planner

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/copier"
	"dayahead/planner/internal/store"
)

// CopyConfig says how datasets are copied between sites.
type CopyConfig = copier.Config

// A copy's change is to the object "dataset NAME", in the field "copy:SITE".
const datasetObject, copyField, copyRequested = "dataset ", "copy:", "requested"

// copyingWriter adds copies, by the site's own command, to a cluster's writer that has none.
type copyingWriter struct {
	Writer
	planner *Planner
}

// withCopies returns the clusters with their writers decorated, if there is a command.
func (p *Planner) withCopies(clusters []Cluster) []Cluster {
	clusters = slices.Clone(clusters)
	for i := range clusters {
		if c := &clusters[i]; c.Writer != nil && len(p.config.Copy.Command) > 0 {
			c.Writer = copyingWriter{c.Writer, p}
		}
	}
	return clusters
}

// Prepare gives a change for each of the job's datasets that is neither at the site nor on its way.
func (w copyingWriter) Prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	p := w.planner
	if a.Kind != model.ActionCopy || p.whereabouts.ownCopies[a.Job.Cluster] {
		return w.Writer.Prepare(ctx, a)
	}
	if p.maker == nil {
		return nil, errors.New("there is no plan yet to copy for")
	}
	datasets, site, err := p.maker.copyOf(a)
	if err != nil {
		return nil, err
	}
	var changes []model.Change
	for _, name := range datasets {
		has, err := p.copier.Has(ctx, name, site, w.now())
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
	if dataset, site, ok := copyIn(c); ok {
		return w.planner.copier.Request(ctx, dataset, site, w.now())
	}
	return w.Writer.Apply(ctx, c)
}

// Current says whether a copy was requested, however it has gone since.
func (w copyingWriter) Current(ctx context.Context, c model.Change) (string, error) {
	dataset, site, ok := copyIn(c)
	if !ok {
		return w.Writer.Current(ctx, c)
	}
	copies, err := w.planner.copier.Copies(ctx, w.now())
	if slices.ContainsFunc(copies, func(row store.Copy) bool { return row.Dataset == dataset && row.Site == site }) {
		return copyRequested, err
	}
	return "", err
}

// Command gives that of a copy's first attempt.
func (w copyingWriter) Command(c model.Change) string {
	if dataset, site, ok := copyIn(c); ok {
		return commandLine(w.planner.copier.Command(dataset, site, 0))
	}
	return w.Writer.Command(c)
}

// now is the time of the last read.
func (w copyingWriter) now() time.Time { return w.planner.whereabouts.at }

func copyIn(c model.Change) (dataset, site string, ok bool) {
	dataset, isDataset := strings.CutPrefix(c.Object, datasetObject)
	site, isCopy := strings.CutPrefix(c.Field, copyField)
	return dataset, site, isDataset && isCopy
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine quotes a command so that a person could paste it.
func commandLine(command []string) string {
	for i, word := range command {
		if !plainWord.MatchString(word) {
			command[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(command, " ")
}

// copyOf returns the configured datasets of an action's job, and the snapshot's name for its site.
func (m *Maker) copyOf(a model.Action) (datasets []string, site string, err error) {
	for _, c := range m.clusters {
		i := slices.IndexFunc(c.Jobs, func(o model.Observed) bool { return keyOf(o.ID) == keyOf(a.Job) })
		if i < 0 {
			continue
		}
		d := draft{maker: m, cluster: c, observed: &c.Jobs[i]}
		d.readClaims()
		datasets = slices.DeleteFunc(d.claims.data, func(name string) bool { return len(m.config.Datasets[name].Sites) == 0 })
		for _, name := range []string{c.siteName(a.Site), a.Site} {
			if m.siteNamed(name) != nil {
				return datasets, name, nil
			}
		}
		return nil, "", fmt.Errorf("there is no site %q to copy to", a.Site)
	}
	return nil, "", fmt.Errorf("job %s: %w", a.Job.ID, model.ErrGone)
}

func (m *Maker) siteNamed(name string) *model.Site {
	if i := slices.IndexFunc(m.fleet.Sites, func(s model.Site) bool { return s.Name == name }); i >= 0 {
		return &m.fleet.Sites[i]
	}
	return nil
}
