package federation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dayahead/model"
)

// Prepare returns the changes that carry out an action, or an error if a real federation could not take it.
func (m *member) Prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A visitor's levers were set at its origin, and are taken back there.
	if a.Undo && m.originOf[a.Job.ID] != m {
		return nil, nil
	}
	a.Pools = slices.Clone(a.Pools)
	for i, pool := range a.Pools {
		if !m.hasPool(pool) {
			_, a.Pools[i], _ = strings.Cut(pool, "/")
		}
	}
	if slices.ContainsFunc(m.sites, func(site model.Site) bool { return site.Name == m.name+"/"+a.Site }) {
		a.Site = m.name + "/" + a.Site
	}
	isAway := m.namesOtherCluster(m.valueOf(ctx, a.Job, model.ActionPlacement))
	var refusal error
	switch {
	case a.Kind == model.ActionPriority && isAway && a.Undo:
		return nil, nil // The other cluster keeps the boost that the job came with.
	case a.Kind == model.ActionPriority && isAway:
		refusal = errors.New("it waits at another cluster, to which a change of priority is not passed on")
	case a.Kind == model.ActionReservation && !a.Undo && (isAway || len(keep(a.Nodes, m.hasNode)) < len(a.Nodes)):
		refusal = errors.New("a reservation holds only at the job's own cluster")
	case m.namesOtherCluster(strings.Join(a.Pools, ",")) && m.valueOf(ctx, a.Job, model.ActionReservation) != "":
		refusal = errors.New("it is bound to a reservation here, which must be taken back first")
	}
	if refusal != nil {
		return nil, fmt.Errorf("job %s: %s: %w", a.Job.ID, a.Kind, refusal)
	}
	return m.writer.Prepare(ctx, a)
}

// valueOf returns the present value of a job's lever. It is empty for an unknown job too, whose actions the simulated
// cluster refuses by itself.
func (f *federation) valueOf(ctx context.Context, job model.JobID, lever model.ActionKind) string {
	value, _ := f.writer.Current(ctx, model.Change{Object: job.ID, Field: string(lever)})
	return value
}

// namesOtherCluster reports whether a placement, which is pools joined by commas, has a pool of another member.
func (m *member) namesOtherCluster(placement string) bool {
	return placement != "" && slices.ContainsFunc(strings.Split(placement, ","), func(pool string) bool { return !m.hasPool(pool) })
}

// Apply makes a change that Prepare has returned.
func (m *member) Apply(ctx context.Context, change model.Change) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.writer.Apply(ctx, change)
}

// Current returns the present value of a change's lever. It fails with [model.ErrGone] once the job has ended, which is
// how its origin learns of an end at another cluster.
func (m *member) Current(ctx context.Context, change model.Change) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.last.isActive[change.Object] {
		return "", fmt.Errorf("job %s has ended: %w", change.Object, model.ErrGone)
	}
	return m.writer.Current(ctx, change)
}

// Command says what a change does.
func (m *member) Command(change model.Change) string { return m.writer.Command(change) }
