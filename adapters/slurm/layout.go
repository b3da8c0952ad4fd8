package slurm

import (
	"context"
	"sync"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
)

// fleet is the nodes and partitions of a read, kept so that a write need not fetch them.
type fleet struct {
	read   time.Time
	layout func() (translate.Layout, error)
}

func newFleet(in translate.Input) *fleet {
	in = translate.Input{Nodes: in.Nodes, Partitions: in.Partitions, Topology: in.Topology}
	return &fleet{time.Now(), sync.OnceValues(func() (translate.Layout, error) { return translate.NewLayout(in) })}
}

// layout returns the pools as they were last read, unless that was long ago.
func (r *Reader) layout(ctx context.Context) (translate.Layout, error) {
	const keep = 10 * time.Minute
	if f := r.fleet.Load(); f != nil && time.Since(f.read) < keep {
		return f.layout()
	}
	src, _, err := r.connect(ctx)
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
	f := newFleet(got.input)
	r.fleet.Store(f)
	return f.layout()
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
