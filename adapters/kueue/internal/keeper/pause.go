package keeper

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

const (
	// wayBack is how long a paused job stays out of the queue once its pods are gone, unless the plan wants it sooner.
	wayBack = 2 * time.Minute
	// A warning that ended longer ago than stale has no checkpoint to go by.
	stale = time.Minute
)

// site returns the client for a worker, or for "" the cluster's own.
func (k *Keeper) site(worker string) (*kube.Client, error) {
	if worker == "" {
		return k.Client, nil
	}
	if k.Workers[worker] == nil {
		return nil, fmt.Errorf("%w, since its worker %s is not under kueue.workers", lever.ErrUnsafe, worker)
	}
	return k.Workers[worker], nil
}

// pauses stops the jobs whose warning is over, and sees their pods off. While a hand-over
// settles, which may be of their nodes, it lets them work some seconds more.
func (p *pass) pauses(ctx context.Context, settling bool) (err error) {
	maps.DeleteFunc(p.looked, func(_ types.UID, at time.Time) bool { return p.now.Sub(at) > time.Hour })
	for _, w := range p.jobs {
		pause := w.Record.Pause
		if pause == nil {
			continue
		}
		every := time.Second
		if p.now.After(pause.At.Add(w.Grace() + stale)) {
			every = 15 * time.Second // They hang.
		}
		switch runs := w.Runs() && w.Since(object.Admitted).Equal(pause.Run); {
		case runs && p.leaving(w) && (!settling || p.now.Sub(pause.At) > patience):
			err = errors.Join(err, each([]*object.Workload{w}, func(w *object.Workload) error { return p.stop(ctx, w) }))
		case !runs && p.now.Sub(p.looked[w.UID]) >= every:
			p.looked[w.UID] = p.now
			err = errors.Join(err, each([]*object.Workload{w}, func(w *object.Workload) error { return p.seeOff(ctx, w) }))
		}
	}
	return err
}

func (p *pass) stop(ctx context.Context, w *object.Workload) error {
	pause := w.Record.Pause
	site, err := p.site(pause.Worker)
	var pods []*object.Pod
	if err == nil {
		pods, err = lever.Pods(ctx, site, w, pause.Worker != "")
	}
	switch {
	case err != nil:
	case p.now.After(pause.At.Add(stale)):
		err = fmt.Errorf("%w, since its warning ended too long ago", lever.ErrUnsafe)
	case slices.ContainsFunc(pods, func(pod *object.Pod) bool {
		return pod.Annotations[object.WarningKey] == "" && pod.DeletionTimestamp == nil
	}):
		err = fmt.Errorf("%w, since one of its pods was not warned", lever.ErrUnsafe)
	default:
		err = p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error {
			if e.Record.Pause == nil || !e.Runs() || !e.Since(object.Admitted).Equal(pause.Run) {
				return nil
			}
			if err := p.MayPause(ctx, p.fleet, e.Workload); err != nil {
				return err
			}
			p.Log.Info("stopping a job that was warned", "workload", name(w))
			return e.Evict(ctx, time.Now().Add(e.Grace()+wayBack))
		})
	}
	if errors.Is(err, lever.ErrUnsafe) {
		p.Log.Warn("a pause is withdrawn", "workload", name(w), "cause", err)
		return errors.Join(lever.Warn(ctx, site, pods, time.Time{}), p.forget(ctx, w))
	}
	return err
}

// seeOff ends a pause once its pods are gone, or its job runs again.
func (p *pass) seeOff(ctx context.Context, w *object.Workload) error {
	if site, err := p.site(w.Record.Pause.Worker); err == nil && !w.Runs() {
		if pods, err := lever.Pods(ctx, site, w, w.Record.Pause.Worker != ""); err != nil || len(pods) > 0 || w.Is(object.Evicted) && w.HoldsQuota() {
			return err
		}
	}
	return p.forget(ctx, w)
}

func (p *pass) forget(ctx context.Context, w *object.Workload) error {
	return p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error {
		back := time.Now().Add(wayBack).Truncate(time.Second)
		if e.Waits() && e.Delay() == object.PausedMessage && e.RequeueAt().After(back) {
			if err := e.SetDelay(ctx, lever.Delay{Until: back, Message: object.PausedMessage}, false); err != nil {
				return err
			}
		}
		next := e.Record
		next.Pause = nil
		return e.Save(ctx, next)
	})
}
