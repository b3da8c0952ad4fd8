package keeper

import (
	"context"
	"maps"
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
)

// pinRacks keeps an heir that asks for locality by a tag, of which Kueue knows nothing, to the racks of its nodes.
func (p *pass) pinRacks(ctx context.Context, heirs []heir) error {
	want := map[types.UID]*core.NodeSelectorRequirement{}
	for _, h := range heirs {
		read, label := p.fleet.Job(h.job.UID), h.option.Flavor.RackLabel()
		if len(h.nodes) < 2 || read == nil || read.Tags["max_racks"] == "" || label == "" || !h.option.Flavor.Exact() || !h.room.kept {
			continue
		}
		racks := map[string]bool{}
		for _, node := range h.nodes {
			racks[p.fleet.Nodes[node].Labels[label]] = true
		}
		want[h.job.UID] = &core.NodeSelectorRequirement{Key: label, Operator: core.NodeSelectorOpIn, Values: slices.Sorted(maps.Keys(racks))}
	}
	off := slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool {
		has := w.Record.Pin != nil && w.Record.Pin.Racks != nil
		return has == (want[w.UID] != nil) || !w.Waits() || w.PinOverridden()
	})
	return each(off, func(w *object.Workload) error {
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
