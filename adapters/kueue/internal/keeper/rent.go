package keeper

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dayahead/adapters/kueue/internal/object"
)

// open gives the rented flavors just the quota that is in use and that the heirs need, or else none.
// Lowering a quota evicts nothing.
func (p *pass) open(ctx context.Context, heirs []heir) error {
	want := map[string]int{}
	for _, h := range heirs {
		if flavor := h.option.Flavor; h.room == nil {
			if want[flavor.Name] == 0 {
				want[flavor.Name] = p.fleet.Usage(p.jobs, func(*object.Workload) bool { return true }).Of(flavor)
			}
			want[flavor.Name] += p.fleet.Fit(h.job).GPUs
		}
	}
	if p.rented == nil {
		// An earlier sidecar may have died with quota open.
		p.rented, p.unsure = map[string]int{}, slices.ContainsFunc(p.fleet.Home.Cohorts, func(c *object.Cohort) bool {
			return c.Name == p.RentCohort && c.Annotations[object.RecordKey] != ""
		})
	}
	if !p.unsure && maps.Equal(want, p.rented) {
		return nil
	}
	err := p.Rent(ctx, p.RentCohort, want, p.fleet.GPUResources)
	switch {
	case err == nil:
		p.rented, p.unsure = want, false
	case apierrors.IsNotFound(err):
		p.rented, p.unsure = map[string]int{}, false
	case !apierrors.IsForbidden(err):
		p.unsure = true
	}
	return err
}
