package reconcile

import (
	"context"
	"maps"
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
)

// pinRacks keeps each recipient that has the tag max_racks to the racks of its reserved nodes, since Kueue knows
// nothing of the tag. It takes that pin off every other waiting job.
func (p *pass) pinRacks(ctx context.Context, recipients []recipient) error {
	want := map[types.UID]*core.NodeSelectorRequirement{}
	for _, to := range recipients {
		read := p.fleet.Job(to.job.UID)
		label := to.option.Flavor.RackLabel()
		asksForRacks := len(to.nodes) >= 2 && read != nil && read.Tags["max_racks"] != ""
		if !asksForRacks || label == "" || !to.option.Flavor.AssignsNodes() || !to.reservation.usesPlaceholders {
			continue
		}
		racks := map[string]bool{}
		for _, node := range to.nodes {
			racks[p.fleet.Nodes[node].Labels[label]] = true
		}
		want[to.job.UID] = &core.NodeSelectorRequirement{
			Key: label, Operator: core.NodeSelectorOpIn, Values: slices.Sorted(maps.Keys(racks)),
		}
	}
	outOfSync := slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool {
		has := w.Record.Pin != nil && w.Record.Pin.Racks != nil
		return has == (want[w.UID] != nil) || !w.Waits() || w.PinOverridden()
	})
	return inParallel(outOfSync, func(w *object.Workload) error {
		return p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error {
			if !e.Waits() || e.PinOverridden() {
				return nil
			}
			var pin object.Pin
			if e.Record.Pin != nil {
				pin = *e.Record.Pin
			}
			pin.Racks = want[w.UID]
			return e.SetPin(ctx, pin, p.fleet.Settings)
		})
	})
}
