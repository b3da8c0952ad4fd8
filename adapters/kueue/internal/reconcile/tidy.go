package reconcile

import (
	"cmp"
	"context"
	"slices"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
)

// classify fills in p.jobs and p.placeholders. It also takes back what Dayahead has set on finished jobs, and deletes
// test Workloads that were left behind. A Workload's role is empty for a user's job, and set for Dayahead's own.
func (p *round) classify(ctx context.Context, all []*object.Workload) error {
	var obsolete []*object.Workload
	for _, w := range all {
		switch {
		case w.IsMultiKueueCopy():
		case w.Role() == object.Placeholder:
			p.placeholders = append(p.placeholders, w)
		case w.Role() == "" && !w.Is(object.Finished):
			p.jobs = append(p.jobs, w)
		case w.Role() == "" && lever.IsMarked(w),
			w.Role() != "" && p.now.Sub(w.CreationTimestamp.Time) > abandonedProbeAge:
			obsolete = append(obsolete, w)
		}
	}
	slices.SortFunc(p.jobs, func(a, b *object.Workload) int {
		return cmp.Or(fleet.QueueOrder(a, b), cmp.Compare(a.UID, b.UID))
	})
	return inParallel(obsolete, func(w *object.Workload) error {
		if w.Role() != "" {
			return p.DeleteOwn(ctx, w)
		}
		_, err := p.TakeBackAll(ctx, lever.RefOf(w))
		return err
	})
}

// removeStalePins takes off the pins that were withdrawn while their job ran, or that a person has partly changed.
func (p *round) removeStalePins(ctx context.Context) error {
	stale := slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool { return !w.HasStalePin() })
	return inParallel(stale, func(w *object.Workload) error {
		return p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error { return e.RemoveStalePin(ctx) })
	})
}

// forgetResetBoosts takes the boosts that Kueue has removed out of Dayahead's records on the Workloads. A decoded
// record already lacks such a boost, so saving it unchanged corrects the annotation.
func (p *round) forgetResetBoosts(ctx context.Context) error {
	reset := slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool { return !w.BoostWasReset })
	return inParallel(reset, func(w *object.Workload) error {
		return p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error { return e.Save(ctx, e.Record) })
	})
}
