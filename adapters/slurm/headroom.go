package slurm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// headroom returns the view of a cluster's headroom, and whether a person has taken it over. Once
// its time is over a deletion looks like a lapse, so one that was seen is remembered. The writer may be nil.
func (w *Writer) headroom(cluster string, reservations []record.Reservation, now time.Time) (v *lever.View, theirs bool) {
	v = &lever.View{Job: lever.HeadroomOf(cluster), Now: now, Reservations: reservations}
	if w == nil {
		return v, false
	}
	for _, known := range w.recall.Load().jobs[v.ID] {
		if known.Cluster == cluster {
			v.InForce = known.changes
		}
	}
	ours := v.InForce[lever.Headroom].New
	changed, deleted := v.HeadroomEdits()
	if deleted {
		w.deleted.Store(&ours)
	}
	last := w.deleted.Load()
	return v, changed || last != nil && *last == ours
}

func (w *Writer) prepareHeadroom(ctx context.Context, t *tools, a model.Action) ([]model.Change, error) {
	if a.Job.ID != model.HeadroomOf(a.Job.Cluster).ID {
		return nil, errors.New("headroom is for no job")
	}
	reply, err := t.fetch(ctx, record.Reservations)
	if err != nil {
		return nil, err
	}
	v, theirs := w.headroom(t.name(), reply.Reservations, time.Now())
	switch {
	case theirs:
		return nil, errTheirs
	case a.Undo:
		return v.Undo(a.Kind)
	}
	if err := w.checkSafety(ctx, a, nil); err != nil {
		return nil, err
	}
	layout, err := w.reader.layout(ctx)
	if err != nil {
		return nil, err
	}
	return v.SetHeadroom(lever.Window{Nodes: a.Nodes, From: a.At, Until: a.Expires}, layout)
}

// keep makes a change to the headroom. One that has begun is replaced behind a fence, or not at all.
func (w *Writer) keep(ctx context.Context, t *tools, v *lever.View, c model.Change) error {
	if command := v.DeleteExpiredCommand(); command != nil {
		_, _ = t.run(ctx, command...) // Slurm may have purged it meanwhile.
	}
	if lever.MustReplaceHeadroom(c, v.Now) {
		_, _ = t.run(ctx, v.DeleteFenceCommand()...) // There is one only if a replacement was cut off.
		if _, err := t.run(ctx, v.FenceCommand(c)...); err != nil {
			return fmt.Errorf("its nodes cannot be fenced while it is replaced: %w", err)
		}
		defer func() { _, _ = t.run(ctx, v.DeleteFenceCommand()...) }() // It also ends by itself.
	}
	for _, command := range lever.Commands(v.Job, c, v.Now) {
		if _, err := t.run(ctx, command...); err != nil {
			return err
		}
	}
	return w.confirm(ctx, t, v.Job, c)
}
