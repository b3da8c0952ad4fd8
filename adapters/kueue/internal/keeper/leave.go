package keeper

import (
	"context"
	"errors"
	"slices"
	"time"

	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/object"
)

// Leave closes rent, and removes the placeholders. Holds end by themselves.
func (k *Keeper) Leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.unsure = true // An earlier leader may have died with quota open.
	k.tell(kube.Survive(func() error { return errors.Join(k.rent(ctx, map[string]int{}, nil), k.uncover(ctx)) })())
}

// standBack is the pass of a keeper that cannot see the cluster. It closes rent at once, and removes the placeholders if that lasts.
func (k *Keeper) standBack(ctx context.Context, now time.Time) error {
	const brief = 20 * time.Second
	if k.blind.IsZero() {
		k.blind, k.uncovered = now, false
	}
	for _, a := range k.attempts {
		a.end()
	}
	lasts := !k.uncovered && now.Sub(k.blind) > brief
	k.unsure = k.unsure || lasts && k.rented == nil
	err := k.rent(ctx, map[string]int{}, nil)
	if lasts {
		failure := k.uncover(ctx)
		k.uncovered, err = failure == nil, errors.Join(err, failure)
	}
	return err
}

// uncover removes the placeholders, which would keep their own job out with nobody to hand over. The next full pass makes them again.
func (k *Keeper) uncover(ctx context.Context) error {
	all, _, err := kube.List(ctx, k.Client, kube.Query{Resource: kube.Workloads}, object.Decode[object.Workload])
	all = slices.DeleteFunc(all, func(w *object.Workload) bool { return w.Role() != object.Placeholder })
	return errors.Join(err, each(all, func(w *object.Workload) error { return k.Remove(ctx, w) }))
}
