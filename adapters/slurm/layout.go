package slurm

import (
	"context"
	"errors"
	"sync"
	"time"

	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
)

// cachedLayout is the nodes, partitions and policy of a read, kept so that a write need not fetch them. A layout is a
// cluster's pools and partitions, without its jobs.
type cachedLayout struct {
	// readAt is when they were read.
	readAt time.Time
	// layout forms the pools at its first call.
	layout func() (translate.Layout, error)
}

// newCachedLayout keeps only the parts of the input that a layout needs, so that the jobs can be freed.
func newCachedLayout(in translate.Input) *cachedLayout {
	in = translate.Input{Nodes: in.Nodes, Partitions: in.Partitions, Topologies: in.Topologies, Policy: in.Policy}
	return &cachedLayout{
		readAt: time.Now(),
		layout: sync.OnceValues(func() (translate.Layout, error) { return translate.NewLayout(in) }),
	}
}

// layout returns the pools and partitions as they were last read. If that was too long ago, it reads them again.
func (r *Reader) layout(ctx context.Context) (translate.Layout, error) {
	if cached := r.lastLayout.Load(); cached != nil && time.Since(cached.readAt) < layoutMaxAge {
		return cached.layout()
	}
	src, about, err := r.connect(ctx)
	if err != nil {
		return translate.Layout{}, err
	}
	nodes, err := src.fetch(ctx, record.Nodes)
	if err != nil {
		return translate.Layout{}, err
	}
	partitions, err := src.fetch(ctx, record.Partitions)
	if err != nil {
		return translate.Layout{}, err
	}
	got := reading{input: translate.Input{Nodes: nodes.Nodes, Partitions: partitions.Partitions}}
	if err := got.readRacks(ctx, src, r.options.TopologyFile); err != nil {
		return translate.Layout{}, err
	}
	if got.input.Policy, err = r.readPolicy(ctx, src, about, partitions.Partitions); err != nil {
		return translate.Layout{}, err
	}
	cached := newCachedLayout(got.input)
	r.lastLayout.Store(cached)
	return cached.layout()
}

// policy returns the rules that were read with the layout. They must include Slurm's settings, which only the tools tell.
func (r *Reader) policy(ctx context.Context) (*policy.Policy, error) {
	layout, err := r.layout(ctx)
	if err == nil && layout.Policy().Settings == nil {
		r.lastLayout.Store(nil) // The layout was read before the cluster had a writer, or while the tools failed.
		layout, err = r.layout(ctx)
	}
	switch {
	case err != nil:
		return nil, err
	case layout.Policy().Settings == nil:
		return nil, errors.New("the settings of the cluster cannot be read")
	}
	return layout.Policy(), nil
}

// layoutOf returns the pools and partitions of this cluster, or of another of its federation. The caller must hold
// w.mu.
func (w *Writer) layoutOf(ctx context.Context, t *tools, cluster string) (translate.Layout, error) {
	if cluster == t.clusterName() {
		return w.reader.layout(ctx)
	}
	if w.siblings[cluster] == nil {
		o := w.reader.optionsFor(cluster)
		// The name, the slurmrestd and the topology file are this cluster's own. The sibling is read through the
		// tools.
		o.Name = ""
		o.URL = ""
		o.TopologyFile = ""
		sibling, err := NewReader(o)
		if err != nil {
			return translate.Layout{}, err
		}
		w.siblings[cluster] = sibling
	}
	return w.siblings[cluster].layout(ctx)
}
