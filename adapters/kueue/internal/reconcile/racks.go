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

// pinRacks keeps each recipient of a hand-over to the racks of its reserved nodes, if the job has the tag max_racks.
// Kueue itself knows nothing of that tag. pinRacks takes that pin off every other waiting job.
func (p *round) pinRacks(ctx context.Context, recipients []recipient) error {
	want := map[types.UID]*core.NodeSelectorRequirement{}
	for _, to := range recipients {
		lastSeen := p.fleet.Job(to.job.UID)
		label := to.option.Flavor.RackLabel()
		asksForRacks := len(to.nodes) >= 2 && lastSeen != nil && lastSeen.Tags["max_racks"] != ""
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
		hasRackPin := w.Record.Pin != nil && w.Record.Pin.Racks != nil
		return hasRackPin == (want[w.UID] != nil) || !w.Waits() || w.PinOverridden()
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
