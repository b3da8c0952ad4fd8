package lever

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	core "k8s.io/api/core/v1"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/object"
)

// Probe shows, on a Workload that asks for nothing, that this Kueue keeps a hold and ends it by
// itself, and does the same for the wait after a pause.
func (h Hand) Probe(ctx context.Context, f *fleet.Fleet) (hold, pause error) {
	local, queue := f.ProbeQueue()
	if local == nil {
		hold = errors.New("no LocalQueue admits Workloads, so there is nowhere to try it")
		return hold, hold
	}
	// It waits for a queue that does not exist, so that it is held before it can be admitted.
	o := own{role: object.Probe, namespace: local.Namespace, queue: "dayahead-no-queue", priority: math.MaxInt32, life: time.Minute}
	// It has no pod at all, so it takes no quota and no node, and can preempt nothing.
	o.set, o.pod.Containers = map[string]any{"count": 0}, []core.Container{{Name: "none", Image: "none"}}
	e, err := h.create(ctx, o)
	if err != nil {
		return err, err
	}
	defer func() { _ = h.Remove(context.WithoutCancel(ctx), e.Workload) }() // The keeper removes one that is left.
	p := probe{h, RefOf(e.Workload), queue.Strict()}
	if hold = p.hold(ctx, local.Name); hold != nil {
		return hold, hold
	}
	return nil, p.pause(ctx)
}

type probe struct {
	Hand
	ref    Ref
	strict bool
}

// probeWait is how long the probe is held. It is long enough for Kueue to admit it, were the hold to do nothing.
const probeWait = 3 * time.Second

func soon() time.Time { return time.Now().Add(probeWait + time.Second).Truncate(time.Second) }

func (p probe) hold(ctx context.Context, queue string) error {
	if _, err := p.await(ctx, "look at a new Workload", func(e *Edit) bool { return e.Condition(object.QuotaReserved).Status != "" }); err != nil {
		return err
	}
	var until time.Time
	err := p.Edit(ctx, p.ref, func(e *Edit) error {
		until = soon()
		if err := e.SetDelay(ctx, Delay{until, object.HeldMessage(until)}, p.strict); err != nil {
			return err
		}
		return e.merge(ctx, map[string]any{}, map[string]any{"queueName": queue})
	})
	if err != nil {
		return err
	}
	return p.resumes(ctx, until)
}

// pause plays the part of a Job's controller, which gives up the quota once the pods are stopped.
func (p probe) pause(ctx context.Context) error {
	until := soon()
	if err := p.Edit(ctx, p.ref, func(e *Edit) error { return e.Evict(ctx, until) }); err != nil {
		return err
	}
	err := p.Edit(ctx, p.ref, func(e *Edit) error {
		if !e.Is(object.Evicted) || !e.RequeueAt().Equal(until) {
			return errors.New("the eviction did not stay in the Workload's status")
		}
		s := e.status()
		delete(s, "admission")
		s.condition(object.QuotaReserved, "False", "Pending", object.PausedMessage)
		s.condition(object.Admitted, "False", "NoReservation", object.PausedMessage)
		s.condition(object.Requeued, "False", checkReason, object.PausedMessage)
		return e.apply(ctx, kueueManager, e.ResourceVersion, s)
	})
	if err != nil {
		return err
	}
	return p.resumes(ctx, until)
}

func (p probe) resumes(ctx context.Context, until time.Time) error {
	if time.Until(until) < probeWait/3 {
		return errors.New("the server was too slow for the test to show anything")
	}
	e, err := p.await(ctx, "admit it after its time", func(e *Edit) bool { return e.Is(object.QuotaReserved) })
	if err == nil && e.Since(object.QuotaReserved).Before(until) {
		return errors.New("Kueue admitted it before its time") //nolint:staticcheck // It is a name.
	}
	return err
}

func (p probe) await(ctx context.Context, what string, done func(*Edit) bool) (*Edit, error) {
	const patience = 30 * time.Second
	for limit := time.Now().Add(patience); ; {
		e, err := p.Open(ctx, p.ref)
		switch {
		case err != nil || done(e):
			return e, err
		case !e.Active():
			return nil, errors.New("an admission check rejected it, as MultiKueue does; apply deploy/kubernetes/probe for a queue without checks")
		case time.Now().After(limit):
			return nil, fmt.Errorf("within %s Kueue did not %s: %s", patience, what, e.Condition(object.QuotaReserved).Message)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
	}
}
