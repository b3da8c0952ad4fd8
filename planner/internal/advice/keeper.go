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

// Keeper holds the advice that the leader still needs, and says which levers people have approved or rejected.
// It is not safe for concurrent use.
type Keeper struct {
	config   *settings.Config
	store    *store.Store
	clusters adapter.Clusters
	executor *execute.Executor

	// live is the advice that is open or approved, or whose decision still applies.
	live []Advice
	// approvalOf gives, for each lever that a person has permitted, the advice that they approved. It is nil before Load.
	approvalOf map[observed.Lever]*Advice
	// rejected has the levers that a person has refused.
	rejected map[observed.Lever]bool
	// approvedNow has, by the job that gains, the advice that this step carries out.
	approvedNow map[observed.Key]*Advice
}

// NewKeeper returns a keeper that has no advice until Load. It uses the executor only to read, never to write.
func NewKeeper(config *settings.Config, s *store.Store, clusters adapter.Clusters, executor *execute.Executor) *Keeper {
	return &Keeper{config: config, store: s, clusters: clusters, executor: executor}
}

// Load fetches the live advice with the decisions that people have made. It must come first in each step.
func (k *Keeper) Load(ctx context.Context) error {
	if !k.clusters.AnyAdvised() && k.approvalOf != nil && len(k.live) == 0 {
		return nil // There is no advice, and there can be none.
	}
	live, err := decode(k.store.LiveAdvice(ctx))
	if err != nil {
		return err
	}
	k.live = live
	k.approvalOf = map[observed.Lever]*Advice{}
	k.rejected = map[observed.Lever]bool{}
	k.approvedNow = map[observed.Key]*Advice{}
	for i := range live {
		a := &live[i]
		if a.State == Applied {
			k.addApprovals(a)
		}
		if a.State == Rejected {
			for _, lever := range a.leversBarredByRejection() {
				k.rejected[lever] = true
			}
		}
	}
	return nil
}

// Rejected returns the levers that a person has refused. The caller must not change the map.
func (k *Keeper) Rejected() map[observed.Lever]bool { return k.rejected }

// Approval returns who has approved writes to a lever, and by which advice. ok is false if nobody has.
func (k *Keeper) Approval(lever observed.Lever) (by string, advice int64, ok bool) {
	if a := k.approvalOf[lever]; a != nil {
		return a.DecidedBy, a.ID, true
	}
	return "", 0, false
}

// IsApprovedNow reports whether this step carries out approved advice for a job.
func (k *Keeper) IsApprovedNow(job observed.Key) bool { return k.approvedNow[job] != nil }

// HasApproved reports whether some advice has been approved, and waits to be checked against a plan made from a new read.
func (k *Keeper) HasApproved() bool {
	return slices.ContainsFunc(k.live, func(a Advice) bool { return a.State == Approved })
}

// addApprovals permits the levers that a piece of advice covers.
func (k *Keeper) addApprovals(a *Advice) {
	for _, cover := range a.Covers {
		for _, kind := range cover.Kinds {
			k.approvalOf[observed.LeverOf(cover.Job, kind)] = a
		}
	}
}

// leversBarredByRejection returns the levers that are off once the advice is rejected: its pauses or, if it has none,
// all levers that an approval would have permitted for the job that gains, whose cover is the first.
func (a *Advice) leversBarredByRejection() (levers []observed.Lever) {
	for _, pausedJob := range a.pausedJobs() {
		levers = append(levers, observed.LeverOf(pausedJob, model.ActionPause))
	}
	if levers == nil && len(a.Covers) > 0 {
		for _, kind := range a.Covers[0].Kinds {
			levers = append(levers, observed.LeverOf(a.For, kind))
		}
	}
	return levers
}

// needsApproval reports whether a lever of a job is in advisor mode, and no approval covers it.
// An approved placement or copy covers only the job's home and the pools that the advice named.
func (k *Keeper) needsApproval(j *steer.Job, kind model.ActionKind) bool {
	id := j.Observed.ID
	if adapter.ModeOf(k.clusters.Named(id.Cluster), kind) != settings.Advisor {
		return false
	}
	a := k.approvalOf[observed.LeverOf(id, kind)]
	if a == nil {
		return true
	}
	// The pool matters only for a placement or a copy, and only if the plan has the job away from home.
	if kind != model.ActionPlacement && kind != model.ActionCopy || j.Entry.Pool == "" || slices.Contains(j.Home, j.Entry.Pool) {
		return false
	}
	return !slices.ContainsFunc(a.Covers, func(c Cover) bool {
		return observed.KeyOf(c.Job) == observed.KeyOf(id) && slices.Contains(c.Pools, j.Entry.Pool)
	})
}

// Permitted returns a copy of a view in which the levers that still need a person's approval are off.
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

// retire gives advice its final state, and ends what it permitted. The stored row is left as it is if a person has decided on the advice meanwhile.
func (k *Keeper) retire(ctx context.Context, a *Advice, state State, detail string) error {
	next := *a
	next.State, next.Detail = state, detail
	_, err := k.store.ChangeAdvice(context.WithoutCancel(ctx), next.toRow(false /* live */), string(a.State))
	*a = next
	for lever, covering := range k.approvalOf {
		if covering == a {
			delete(k.approvalOf, lever)
		}
	}
	return err
}

// WithdrawAll ends all offers and approvals. Rejections stand.
func (k *Keeper) WithdrawAll(ctx context.Context, why string) (err error) {
	for i := range k.live {
		switch a := &k.live[i]; a.State {
		case Open, Approved:
			err = errors.Join(err, k.retire(ctx, a, Stale, why))
		case Applied:
			err = errors.Join(err, k.retire(ctx, a, Applied, a.Detail))
		default:
		}
	}
	return err
}
