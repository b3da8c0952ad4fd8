package slurm

import (
	"context"
	"fmt"
	"slices"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/model"
)

// applyPlacement changes where a job may start. If that fails, it restores the old place: an update of several
// settings may fail halfway, and a transfer to another cluster may leave the job at neither cluster. After the
// context has ended, nothing is restored, as another leader may be placing the job by then.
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
		// The job goes back to its old clusters, so wait until they have dropped their copies of it. The error is
		// ignored: if a copy stays there, the job never left.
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

// checkNoStaleCopy fails if a change sends a job to a cluster that still has it from an earlier stay. When a job
// leaves, the cluster's controller deletes the job's files in the background. If the job came back too soon, its new
// files could be deleted too.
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
