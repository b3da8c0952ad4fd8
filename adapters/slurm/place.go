package slurm

import (
	"context"
	"fmt"
	"slices"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/model"
)

// applyPlacement changes where a job may start. If that fails, it puts the job back, since an update of several
// settings may fail halfway, and a transfer to another cluster may strand the job. Once the context has ended it
// does not, as another leader may be placing the job by then.
func (w *Writer) applyPlacement(ctx context.Context, t *tools, v *lever.View, c model.Change) error {
	if err := retry(ctx, func() error { return checkNoStaleCopy(ctx, t, v.ID, c) }); err != nil {
		return err
	}
	back := model.Change{Field: c.Field, Old: c.New, New: c.Old}
	err := runChange(ctx, t, v, c)
	if err == nil {
		if err = w.confirm(ctx, t, v.Job, c); err == nil {
			return nil
		}
		// Wait for the job to leave the clusters that it goes back to. If a copy stays there, the job never left.
		_ = retry(ctx, func() error { return checkNoStaleCopy(ctx, t, v.ID, back) })
	}
	if _, errBack := t.run(ctx, lever.Command(v.Job, back, v.Now)...); errBack != nil {
		return fmt.Errorf("%w; nor could it be restored: %w", err, errBack)
	}
	return fmt.Errorf("%w; it is back where it was", err)
}

// destinations returns the clusters that a change sends a job to, and that did not have it before.
func destinations(c model.Change) []string {
	before := lever.PlaceOf(c.Old).Clusters
	return slices.DeleteFunc(lever.PlaceOf(c.New).Clusters, func(cluster string) bool {
		return slices.Contains(before, cluster)
	})
}

// checkNoStaleCopy fails if a cluster that a job is to be sent to still has the job from an earlier stay. A
// controller deletes the files of a job that has left in the background, and could delete those of its return with
// them.
func checkNoStaleCopy(ctx context.Context, t *tools, id string, c model.Change) error {
	for _, cluster := range destinations(c) {
		there, err := t.forCluster(cluster).job(ctx, id)
		if err != nil {
			return err
		}
		if there != nil && slices.Equal(there.States, []string{"PENDING"}) {
			return fmt.Errorf("cluster %s still has it from an earlier stay", cluster)
		}
	}
	return nil
}

// checkArrived fails unless each cluster that a job was sent to has it, or one of them has started it.
func checkArrived(ctx context.Context, t *tools, v *lever.View, c model.Change) error {
	if !v.Gone() && v.Phase != model.PhaseWaiting {
		return nil
	}
	for _, cluster := range destinations(c) {
		there, err := t.forCluster(cluster).job(ctx, v.ID)
		if err != nil {
			return err
		}
		if there == nil {
			return fmt.Errorf("it did not arrive at cluster %s", cluster)
		}
	}
	return nil
}
