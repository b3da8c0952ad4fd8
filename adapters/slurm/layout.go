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

// fleet is the nodes, partitions and policy of a read, kept so that a write need not fetch them.
type fleet struct {
	read   time.Time
	layout func() (translate.Layout, error)
}

func newFleet(in translate.Input) *fleet {
	in = translate.Input{Nodes: in.Nodes, Partitions: in.Partitions, Topology: in.Topology, Policy: in.Policy}
	return &fleet{time.Now(), sync.OnceValues(func() (translate.Layout, error) { return translate.NewLayout(in) })}
}

// layout returns the pools as they were last read, unless that was long ago.
func (r *Reader) layout(ctx context.Context) (translate.Layout, error) {
	const keep = 10 * time.Minute
	if f := r.fleet.Load(); f != nil && time.Since(f.read) < keep {
		return f.layout()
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
	f := newFleet(got.input)
	r.fleet.Store(f)
	return f.layout()
}

// policy returns the rules that were read with the layout. They must include Slurm's settings, which only the tools tell.
func (r *Reader) policy(ctx context.Context) (*policy.Policy, error) {
	layout, err := r.layout(ctx)
	if err == nil && layout.Policy().Settings == nil {
		r.fleet.Store(nil) // It was read before the cluster had a writer, or while the tools failed.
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

// layout returns the pools of this cluster, or of another of its federation.
func (w *Writer) layout(ctx context.Context, t *tools, cluster string) (translate.Layout, error) {
	if cluster == t.name() {
		return w.reader.layout(ctx)
	}
	if w.siblings[cluster] == nil {
		o := w.reader.with(cluster)
		o.Name, o.URL, o.TopologyFile = "", "", ""
		sibling, err := NewReader(o)
		if err != nil {
			return translate.Layout{}, err
		}
		w.siblings[cluster] = sibling
	}
	return w.siblings[cluster].layout(ctx)
}
