package advice

import (
	"context"
	"errors"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/execute"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/steer"
	"dayahead/planner/internal/store"
)

// Keeper follows the advice that still matters to a step. It is not safe for concurrent use.
type Keeper struct {
	config   *settings.Config
	store    *store.Store
	clusters adapter.Clusters
	executor *execute.Executor

	// live is the advice that is open or approved, or whose decision still binds.
	live []Advice
	// covered has the levers that approved advice permits. It is nil before Load.
	covered map[observed.Lever]*Advice
	// rejected has the levers that a person has refused.
	rejected map[observed.Lever]bool
	// approvedNow has, by the job that gains, the advice that this step carries out.
	approvedNow map[observed.Key]*Advice
}

// NewKeeper fetches nothing until Load. It uses the executor only to ask, never to write.
func NewKeeper(config *settings.Config, s *store.Store, clusters adapter.Clusters, executor *execute.Executor) *Keeper {
	return &Keeper{config: config, store: s, clusters: clusters, executor: executor}
}

// Load fetches the live advice with the decisions that people have made. It must come first in each step.
func (k *Keeper) Load(ctx context.Context) error {
	if !k.clusters.AnyAdvised() && k.covered != nil && len(k.live) == 0 {
		return nil // There is no advice, and there can be none.
	}
	live, err := decode(k.store.LiveAdvice(ctx))
	if err != nil {
		return err
	}
	k.live = live
	k.covered = map[observed.Lever]*Advice{}
	k.rejected = map[observed.Lever]bool{}
	k.approvedNow = map[observed.Key]*Advice{}
	for i := range live {
		if a := &live[i]; a.State == Applied {
			k.cover(a)
		} else if a.State == Rejected {
			for _, at := range a.barredByRejection() {
				k.rejected[at] = true
			}
		}
	}
	return nil
}

// Rejected returns the levers that a person has refused. The caller must not change the map.
func (k *Keeper) Rejected() map[observed.Lever]bool { return k.rejected }

// Approval returns who has approved writes to a lever, and by which advice. It is false if nobody has.
func (k *Keeper) Approval(at observed.Lever) (by string, advice int64, ok bool) {
	if a := k.covered[at]; a != nil {
		return a.DecidedBy, a.ID, true
	}
	return "", 0, false
}

// IsApprovedNow reports whether this step carries out approved advice for a job.
func (k *Keeper) IsApprovedNow(job observed.Key) bool { return k.approvedNow[job] != nil }

// HasApproved reports whether some advice has been approved, and awaits a fresh plan.
func (k *Keeper) HasApproved() bool {
	return slices.ContainsFunc(k.live, func(a Advice) bool { return a.State == Approved })
}

func (k *Keeper) cover(a *Advice) {
	for _, cover := range a.Covers {
		for _, kind := range cover.Kinds {
			k.covered[observed.LeverOf(cover.Job, kind)] = a
		}
	}
}

func (k *Keeper) covering(at observed.Lever) *Advice { return k.covered[at] }

// barredByRejection returns the levers that a rejection bars: the pauses, or else all that the piece asked leave for.
func (a *Advice) barredByRejection() (levers []observed.Lever) {
	for _, victim := range a.victims() {
		levers = append(levers, observed.LeverOf(victim, model.ActionPause))
	}
	if levers == nil && len(a.Covers) > 0 {
		for _, kind := range a.Covers[0].Kinds {
			levers = append(levers, observed.LeverOf(a.For, kind))
		}
	}
	return levers
}

// needsApproval reports whether a lever of a job is steered by advice, and no approval covers it.
func (k *Keeper) needsApproval(j *steer.Job, kind model.ActionKind) bool {
	id := j.Observed.ID
	if adapter.ModeOf(k.clusters.Named(id.Cluster), kind) != settings.Advisor {
		return false
	}
	a := k.covering(observed.LeverOf(id, kind))
	if a == nil {
		return true
	}
	if kind != model.ActionPlacement && kind != model.ActionCopy || j.Entry.Pool == "" || slices.Contains(j.Home, j.Entry.Pool) {
		return false
	}
	return !slices.ContainsFunc(a.Covers, func(c Cover) bool {
		return observed.KeyOf(c.Job) == observed.KeyOf(id) && slices.Contains(c.Pools, j.Entry.Pool)
	})
}

// Permitted bars what still needs a person's leave.
func (k *Keeper) Permitted(v steer.View) steer.View {
	if !k.clusters.AnyAdvised() {
		return v
	}
	v.Jobs = slices.Clone(v.Jobs)
	kinds := settings.Kinds()
	for i := range v.Jobs {
		j := &v.Jobs[i]
		j.Off = slices.Clip(j.Off)
		for _, kind := range kinds {
			if k.needsApproval(j, kind) {
				j.Off = append(j.Off, kind)
			}
		}
	}
	return v
}

// end takes advice out of the live ones, unless a person has decided on it meanwhile.
func (k *Keeper) end(ctx context.Context, a *Advice, state State, detail string) error {
	next := *a
	next.State, next.Detail = state, detail
	_, err := k.store.ChangeAdvice(context.WithoutCancel(ctx), next.row(false), string(a.State))
	*a = next
	for at, covering := range k.covered {
		if covering == a {
			delete(k.covered, at)
		}
	}
	return err
}

// WithdrawAll ends all offers and approvals. Rejections stand.
func (k *Keeper) WithdrawAll(ctx context.Context, why string) (err error) {
	for i := range k.live {
		switch a := &k.live[i]; a.State {
		case Open, Approved:
			err = errors.Join(err, k.end(ctx, a, Stale, why))
		case Applied:
			err = errors.Join(err, k.end(ctx, a, Applied, a.Detail))
		default:
		}
	}
	return err
}
