package slurm

import (
	"context"
	"fmt"
	"slices"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/model"
)

// place changes where a job may start, or puts it back: an update of several settings may fail halfway,
// and a move may strand the job. Once the context has ended, the job may be another leader's to place.
func (w *Writer) place(ctx context.Context, t *tools, v *lever.View, c model.Change) error {
	if err := patiently(ctx, func() error { return departed(ctx, t, v.ID, c) }); err != nil {
		return err
	}
	back := model.Change{Field: c.Field, Old: c.New, New: c.Old}
	err := write(ctx, t, v, c)
	if err == nil {
		if err = w.confirm(ctx, t, v.Job, c); err == nil {
			return nil
		}
		_ = patiently(ctx, func() error { return departed(ctx, t, v.ID, back) }) // A copy that stays has never left.
	}
	if _, errBack := t.run(ctx, lever.Command(v.Job, back, v.Now)...); errBack != nil {
		return fmt.Errorf("%w; nor could it be restored: %w", err, errBack)
	}
	return fmt.Errorf("%w; it is back where it was", err)
}

// destinations are the clusters that a change sends a job to.
func destinations(c model.Change) []string {
	before := lever.PlaceOf(c.Old).Clusters
	return slices.DeleteFunc(lever.PlaceOf(c.New).Clusters, func(cluster string) bool { return slices.Contains(before, cluster) })
}

// departed makes sure that no cluster that a job is to be sent to still has it from an earlier stay. A controller
// deletes the files of a job that leaves in the background, and may take those of its return with them.
func departed(ctx context.Context, t *tools, id string, c model.Change) error {
	for _, cluster := range destinations(c) {
		there, err := t.at(cluster).job(ctx, id)
		if err != nil {
			return err
		}
		if there != nil && slices.Equal(there.States, []string{"PENDING"}) {
			return fmt.Errorf("cluster %s still has it from an earlier stay", cluster)
		}
	}
	return nil
}

// arrived makes sure that each cluster that a job was sent to has it, unless one has started it.
func arrived(ctx context.Context, t *tools, v *lever.View, c model.Change) error {
	if !v.Gone() && v.Phase != model.PhaseWaiting {
		return nil
	}
	for _, cluster := range destinations(c) {
		there, err := t.at(cluster).job(ctx, v.ID)
		if err != nil {
			return err
		}
		if there == nil {
			return fmt.Errorf("it did not arrive at cluster %s", cluster)
		}
	}
	return nil
}
