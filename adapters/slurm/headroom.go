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

// headroomView returns the view of a cluster's headroom: what Slurm shows of it, and what Dayahead wrote. It also
// reports whether a person has changed or deleted the headroom. Once its end has passed, a deleted headroom looks
// like one that ran out. So the writer remembers the value of a headroom that it saw deleted. w is nil for a cluster
// that is only read.
func (w *Writer) headroomView(
	cluster string, reservations []record.Reservation, now time.Time,
) (v *lever.View, overridden bool) {
	v = &lever.View{Job: lever.HeadroomOf(cluster), Now: now, Reservations: reservations}
	if w == nil {
		return v, false
	}
	for _, entry := range w.inForce.Load().jobs[v.ID] {
		if entry.Cluster == cluster {
			v.InForce = entry.changes
		}
	}
	written := v.InForce[lever.Headroom].New
	changed, deleted := v.HeadroomEdits()
	if deleted {
		w.deletedHeadroom.Store(&written)
	}
	seenDeleted := w.deletedHeadroom.Load()
	return v, changed || seenDeleted != nil && *seenDeleted == written
}

// prepareHeadroom is prepare for an action on the headroom, which belongs to no job.
func (w *Writer) prepareHeadroom(ctx context.Context, t *tools, a model.Action) ([]model.Change, error) {
	if a.Job.ID != model.HeadroomOf(a.Job.Cluster).ID {
		return nil, errors.New("headroom is for no job")
	}
	reply, err := t.fetch(ctx, record.Reservations)
	if err != nil {
		return nil, err
	}
	v, overridden := w.headroomView(t.clusterName(), reply.Reservations, time.Now())
	switch {
	case overridden:
		return nil, errOverridden
	case a.Undo:
		return v.Undo(a.Kind)
	}
	if err := w.checkSafety(ctx, a, nil); err != nil { // The headroom has no job.
		return nil, err
	}
	layout, err := w.reader.layout(ctx)
	if err != nil {
		return nil, err
	}
	return v.SetHeadroom(lever.Window{Nodes: a.Nodes, From: a.At, Until: a.Expires}, layout)
}

// applyHeadroom makes a change to the headroom. A headroom that has begun must be deleted and made anew. Meanwhile a
// fence, which is a short reservation, keeps other jobs off its nodes. If the fence cannot be made, the headroom
// stays as it is.
func (w *Writer) applyHeadroom(ctx context.Context, t *tools, v *lever.View, c model.Change) error {
	if command := v.DeleteExpiredCommand(); command != nil {
		_, _ = t.run(ctx, command...) // Slurm may have purged it meanwhile.
	}
	if lever.MustReplaceHeadroom(c, v.Now) {
		_, _ = t.run(ctx, v.DeleteFenceCommand()...) // A fence is there only if an earlier replacement was cut off.
		if _, err := t.run(ctx, v.FenceCommand(c)...); err != nil {
			return fmt.Errorf("its nodes cannot be fenced while it is replaced: %w", err)
		}
		defer func() { _, _ = t.run(ctx, v.DeleteFenceCommand()...) }() // The fence also ends by itself.
	}
	for _, command := range lever.Commands(v.Job, c, v.Now) {
		if _, err := t.run(ctx, command...); err != nil {
			return err
		}
	}
	return w.confirm(ctx, t, v.Job, c)
}
