package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

// Prepare reads the job again and returns the changes that carry out an action, or none if all is as
// it asks. It changes nothing, and refuses what would do harm or cannot work.
func (w *Writer) Prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	changes, err := w.prepare(ctx, a)
	if err != nil {
		return nil, fmt.Errorf("job %s: %s: %w", a.Job.ID, a.Kind, err)
	}
	return changes, nil
}

// prepare checks that the action is for this cluster, for a job that may be steered, and safe. It then works out the
// changes from the job's view, which is what Slurm shows of the job together with Dayahead's writes to it.
func (w *Writer) prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	t, err := w.connect(ctx)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(w.reader.options.Name, t.clusterName())
	switch {
	case a.Job.Cluster != name:
		return nil, fmt.Errorf("it is of cluster %q, and this is %s", a.Job.Cluster, name)
	case a.Kind == model.ActionHeadroom: // The headroom belongs to no job.
		return w.prepareHeadroom(ctx, t, a)
	case !lever.IDPattern.MatchString(a.Job.ID):
		return nil, errors.New("that is not the id of one job or task")
	}
	v, err := w.viewForAction(ctx, t, a)
	switch {
	case err != nil:
		return nil, err
	case v.Overridden(a.Kind):
		return nil, errOverridden
	case a.Undo:
		return v.Undo(a.Kind)
	case v.CheckSteerable() != nil:
		return nil, v.CheckSteerable()
	}
	if err := w.checkSafety(ctx, a, v.Record); err != nil {
		return nil, err
	}
	switch a.Kind {
	case model.ActionPriority:
		return v.Boost(a.Boost, w.options.Nice || t.siteFactorPlugin() != "")
	case model.ActionStartTime:
		return v.StartAt(a.At)
	case model.ActionReservation:
		layout, err := w.reader.layout(ctx)
		if err != nil {
			return nil, err
		}
		return v.Reserve(lever.Window{Nodes: a.Nodes, From: a.At, Until: a.Expires, Overlap: a.Overlap}, layout)
	case model.ActionPlacement:
		return v.Place(a.Pools, func(cluster string) (translate.Layout, error) { return w.layoutOf(ctx, t, cluster) })
	case model.ActionPause:
		// The job has had its signal, and is writing its checkpoint.
		if w.alreadySignalled(v) {
			return nil, nil
		}
		return v.Pause()
	default:
		return nil, errors.New("the cluster has no such action")
	}
}

// checkSafety refuses an action that the cluster's policy makes harmful.
func (w *Writer) checkSafety(ctx context.Context, a model.Action, job *record.Job) error {
	if a.Kind == model.ActionStartTime && !a.At.After(time.Now()) {
		// A start time that has come is always safe. It only frees the job from a hold, or from the wait after a
		// requeue. Where a start time erases a job's age, no job is held, and one just requeued has no age to lose.
		return nil
	}
	rules, err := w.reader.policy(ctx)
	if err != nil {
		return err
	}
	if refusal := rules.Refuse(a.Kind, job); refusal != nil {
		return refusal
	}
	return nil
}
