package keeper

import (
	"cmp"
	"context"
	"maps"
	"slices"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
)

// renters returns the heirs of rented quota. There is none for a flavor that a job could take which is not held meanwhile.
func (p *pass) renters(others []heir) (heirs []heir) {
	contested := map[string]bool{}
	for _, w := range p.jobs {
		pin := w.Placement()
		if pin == nil || len(pin.Rent) == 0 || !p.ready(w) || !p.HoldsWork() || p.fleet.MayPlace(w) != nil {
			continue
		}
		flavor, options := pin.Rent[0], p.fleet.Fit(w).Options
		if _, known := contested[flavor]; !known {
			contested[flavor] = slices.ContainsFunc(p.jobs, func(rival *object.Workload) bool {
				return (inherits(others, rival.UID) || lever.Loose(p.fleet, rival, p.now)) && lever.Contends(p.fleet, rival, flavor)
			})
		}
		// A job of a higher class is not held either.
		outranked := slices.ContainsFunc(p.jobs, func(rival *object.Workload) bool {
			return p.fleet.Outranks(rival, w) && lever.Contends(p.fleet, rival, flavor)
		})
		i := slices.IndexFunc(options, func(o fleet.Option) bool { return o.Flavor.Rented && o.Flavor.Name == flavor })
		if i >= 0 && !contested[flavor] && !outranked && p.turn(w) {
			heirs = append(heirs, heir{job: w, option: options[i]})
		}
	}
	return heirs
}

// ask is an heir's try, and its GPUs.
type ask struct {
	*attempt
	gpus int
}

// allow returns a flavor's quota: what is in use and what is asked for. Each try adds its GPUs only
// once, so that no more is rented when another job takes them.
func allow(used int, asks []ask) int {
	var granted, fresh, all int
	for _, a := range asks {
		if granted, all = max(granted, a.quota), all+a.gpus; a.quota == 0 {
			fresh += a.gpus
		}
	}
	quota := min(used+all, cmp.Or(granted, used)+fresh)
	for _, a := range asks {
		a.quota = quota
	}
	return quota
}

// open gives the rented flavors the quota that the heirs are allowed, or else none. Lowering a quota evicts nothing.
func (p *pass) open(ctx context.Context, heirs []heir) error {
	asks, want := map[*fleet.Flavor][]ask{}, map[string]int{}
	for _, h := range heirs {
		if h.room == nil {
			asks[h.option.Flavor] = append(asks[h.option.Flavor], ask{p.attempts[h.job.UID], p.fleet.Fit(h.job).GPUs})
		}
	}
	for flavor, all := range asks {
		want[flavor.Name] = allow(p.fleet.Usage(p.jobs, func(*object.Workload) bool { return true }).Of(flavor), all)
	}
	if p.rented == nil {
		// An earlier sidecar may have died with quota open.
		p.rented, p.unsure = map[string]int{}, slices.ContainsFunc(p.fleet.Home.Cohorts, func(c *object.Cohort) bool {
			return c.Name == p.RentCohort && c.Annotations[object.RecordKey] != ""
		})
	}
	return p.rent(ctx, want, p.fleet.GPUResources)
}

// rent writes the quota, unless it is known to be so.
func (k *Keeper) rent(ctx context.Context, want map[string]int, resources []core.ResourceName) error {
	if !k.unsure && maps.Equal(want, k.rented) {
		return nil
	}
	err := k.Rent(ctx, k.RentCohort, want, resources)
	switch {
	case err == nil:
		k.rented, k.unsure = want, false
	case apierrors.IsNotFound(err):
		k.rented, k.unsure = map[string]int{}, false
	case !apierrors.IsForbidden(err):
		k.unsure = true
	}
	return err
}
