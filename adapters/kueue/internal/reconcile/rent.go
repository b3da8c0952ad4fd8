package reconcile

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

// findRenters returns the jobs that are placed on a rented flavor, and are to be handed its quota now. Such a job is
// the recipient of a hand-over. A flavor's quota is opened only if every other job that could take it will be held.
// others are the recipients of reserved nodes, which are not held.
func (p *round) findRenters(others []recipient) (renters []recipient) {
	contested := map[string]bool{}
	for _, w := range p.jobs {
		pin := w.Placement()
		if pin == nil || len(pin.Rent) == 0 || !p.onlyLacksGPUs(w) || !p.HoldsWork() || p.fleet.MayPlace(w) != nil {
			continue
		}
		flavor := pin.Rent[0]
		options := p.fleet.Fit(w).Options
		if _, known := contested[flavor]; !known {
			contested[flavor] = slices.ContainsFunc(p.jobs, func(rival *object.Workload) bool {
				staysQueued := isRecipient(others, rival.UID) || lever.CannotBeHeld(p.fleet, rival, p.now)
				return staysQueued && lever.CouldTakeRented(p.fleet, rival, flavor)
			})
		}
		// A job that outranks w would not be held either.
		outranked := slices.ContainsFunc(p.jobs, func(rival *object.Workload) bool {
			return p.fleet.Outranks(rival, w) && lever.CouldTakeRented(p.fleet, rival, flavor)
		})
		i := slices.IndexFunc(options, func(o fleet.Option) bool { return o.Flavor.Rented && o.Flavor.Name == flavor })
		if i >= 0 && !contested[flavor] && !outranked && p.mayAttempt(w) {
			renters = append(renters, recipient{job: w, option: options[i]})
		}
	}
	return renters
}

// rentRequest is a recipient's hand-over, and the GPUs that it needs of a rented flavor.
type rentRequest struct {
	*attempt
	gpus int
}

// rentQuotaFor returns the quota that a rented flavor should have, in GPUs: those in use plus those requested. It
// notes the result in each request's attempt.
//
// A try adds its GPUs only once, so that no more is rented if another job takes them. With 16 GPUs in use, a request
// for 8 gives 24. If another job then takes those 8, the quota stays at 24 for the rest of the try.
func rentQuotaFor(used int, requests []rentRequest) int {
	// grantedQuota is the quota that earlier rounds gave these tries, or zero. newGPUs is the sum of the requests that
	// have had none yet.
	var grantedQuota, newGPUs, all int
	for _, request := range requests {
		grantedQuota = max(grantedQuota, request.rentQuota)
		all += request.gpus
		if request.rentQuota == 0 {
			newGPUs += request.gpus
		}
	}
	quota := min(used+all, cmp.Or(grantedQuota, used)+newGPUs)
	for _, request := range requests {
		request.rentQuota = quota
	}
	return quota
}

// openRentQuota gives each rented flavor the quota that its recipients need, and closes that of the other flavors.
// Lowering a quota evicts no job.
func (p *round) openRentQuota(ctx context.Context, recipients []recipient) error {
	requests := map[*fleet.Flavor][]rentRequest{}
	for _, to := range recipients {
		if to.reservation == nil {
			request := rentRequest{p.attempts[to.job.UID], p.fleet.Fit(to.job).GPUs}
			requests[to.option.Flavor] = append(requests[to.option.Flavor], request)
		}
	}
	want := map[string]int{}
	for flavor, all := range requests {
		used := p.fleet.Usage(p.jobs, func(*object.Workload) bool { return true }).Of(flavor)
		want[flavor.Name] = rentQuotaFor(used, all)
	}
	if p.openQuota == nil {
		// An earlier sidecar may have died with quota open.
		p.openQuota = map[string]int{}
		p.rentQuotaUnknown = slices.ContainsFunc(p.fleet.Home.Cohorts, func(c *object.Cohort) bool {
			return c.Name == p.RentCohort && c.Annotations[object.RecordKey] != ""
		})
	}
	return p.writeRentQuota(ctx, want, p.fleet.GPUResources)
}

// writeRentQuota sets the rent Cohort's quota to want, in GPUs by flavor. It skips the write if the quota is known to
// have that value. After a failed write the quota counts as unknown, unless the Cohort does not exist or the write was
// forbidden.
func (rc *Reconciler) writeRentQuota(ctx context.Context, want map[string]int, resources []core.ResourceName) error {
	if !rc.rentQuotaUnknown && maps.Equal(want, rc.openQuota) {
		return nil
	}
	err := rc.SetRentQuota(ctx, rc.RentCohort, want, resources)
	switch {
	case err == nil:
		rc.openQuota, rc.rentQuotaUnknown = want, false
	case apierrors.IsNotFound(err):
		rc.openQuota, rc.rentQuotaUnknown = map[string]int{}, false
	case !apierrors.IsForbidden(err):
		rc.rentQuotaUnknown = true
	}
	return err
}
