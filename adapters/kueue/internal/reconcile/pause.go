package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
)

// clientFor returns the client of a MultiKueue worker, or for "" that of the home cluster.
func (rc *Reconciler) clientFor(worker string) (*kube.Client, error) {
	if worker == "" {
		return rc.Client, nil
	}
	if rc.Workers[worker] == nil {
		return nil, fmt.Errorf("%w, since its worker %s is not under kueue.workers", lever.ErrUnsafePause, worker)
	}
	return rc.Workers[worker], nil
}

// advancePauses evicts each job whose warning has ended, and ends each pause whose pods are gone. The warning is the
// time from telling the pods to write a checkpoint until pause.At. handOverPending says that the rivals of a hand-over
// are not yet out of the queue. An eviction then waits for up to admissionTimeout, since a rival could take the GPUs
// that it frees.
func (p *round) advancePauses(ctx context.Context, handOverPending bool) (err error) {
	maps.DeleteFunc(p.podsCheckedAt, func(_ types.UID, at time.Time) bool { return p.now.Sub(at) > podChecksKept })
	for _, w := range p.jobs {
		pause := w.Record.Pause
		if pause == nil {
			continue
		}
		checkInterval := podCheckInterval
		// Pods that have outlasted their grace period by as long as a warning stays valid count as hung, and are looked for less often.
		if p.now.After(pause.At.Add(w.GracePeriod() + maxWarningAge)) {
			checkInterval = hungPodCheckInterval
		}
		// For a single job, inParallel only ignores a Workload that is gone, and turns a panic into an error.
		one := []*object.Workload{w}
		switch sameRunGoesOn := w.Runs() && w.TrueSince(object.Admitted).Equal(pause.RunStart); {
		case sameRunGoesOn && p.warningHasEnded(w) && (!handOverPending || p.now.Sub(pause.At) > admissionTimeout):
			err = errors.Join(err, inParallel(one, func(w *object.Workload) error { return p.evictWarned(ctx, w) }))
		case !sameRunGoesOn && p.now.Sub(p.podsCheckedAt[w.UID]) >= checkInterval:
			p.podsCheckedAt[w.UID] = p.now
			err = errors.Join(err, inParallel(one, func(w *object.Workload) error { return p.endPauseIfDone(ctx, w) }))
		}
	}
	return err
}

// evictWarned evicts a job whose warning has ended. If the eviction could lose work, it withdraws the warning and the
// pause instead, and the job runs on.
func (p *round) evictWarned(ctx context.Context, w *object.Workload) error {
	pause := w.Record.Pause
	client, err := p.clientFor(pause.Worker)
	var pods []*object.Pod
	if err == nil {
		onWorker := pause.Worker != "" // a MultiKueue worker
		pods, err = lever.LivePods(ctx, client, w, onWorker)
	}
	switch {
	case err != nil:
	case p.now.After(pause.At.Add(maxWarningAge)): // The job has worked on since its checkpoint.
		err = fmt.Errorf("%w, since its warning ended too long ago", lever.ErrUnsafePause)
	case slices.ContainsFunc(pods, func(pod *object.Pod) bool {
		return pod.Annotations[object.WarningKey] == "" && pod.DeletionTimestamp == nil
	}):
		err = fmt.Errorf("%w, since one of its pods was not warned", lever.ErrUnsafePause)
	default:
		err = p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error {
			if e.Record.Pause == nil || !e.Runs() || !e.TrueSince(object.Admitted).Equal(pause.RunStart) {
				return nil
			}
			if err := p.MayPause(ctx, p.fleet, e.Workload); err != nil {
				return err
			}
			p.Log.Info("stopping a job that was warned", "workload", workloadName(w))
			return e.Evict(ctx, time.Now().Add(e.GracePeriod()+requeueAfterPause))
		})
	}
	if errors.Is(err, lever.ErrUnsafePause) {
		p.Log.Warn("a pause is withdrawn", "workload", workloadName(w), "cause", err)
		// The zero time removes the warning from the pods.
		return errors.Join(lever.WarnPods(ctx, client, pods, time.Time{}), p.endPause(ctx, w))
	}
	return err
}

// endPauseIfDone ends a pause once the job's pods are gone and Kueue has freed its quota, or once the job runs again.
// It also ends a pause on a worker that Dayahead cannot look at.
func (p *round) endPauseIfDone(ctx context.Context, w *object.Workload) error {
	if client, err := p.clientFor(w.Record.Pause.Worker); err == nil && !w.Runs() {
		onWorker := w.Record.Pause.Worker != ""
		pods, err := lever.LivePods(ctx, client, w, onWorker)
		if err != nil {
			return err
		}
		if len(pods) > 0 || w.Is(object.Evicted) && w.HoldsQuota() {
			return nil // The job is still stopping.
		}
	}
	return p.endPause(ctx, w)
}

// endPause takes the pause out of Dayahead's record on a Workload. The eviction kept the job out of the queue for the
// pods' whole grace period and more. endPause shortens that time to requeueAfterPause from now.
func (p *round) endPause(ctx context.Context, w *object.Workload) error {
	return p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error {
		requeueAt := time.Now().Add(requeueAfterPause).Truncate(time.Second)
		if e.Waits() && e.DelayMessage() == object.PausedMessage && e.RequeueAt().After(requeueAt) {
			if err := e.SetDelay(ctx, lever.Delay{Until: requeueAt, Message: object.PausedMessage}, false); err != nil {
				return err
			}
		}
		next := e.Record
		next.Pause = nil
		return e.Save(ctx, next)
	})
}
