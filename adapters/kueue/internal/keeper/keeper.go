// Package keeper does for Kueue what Slurm does by itself once a lever is set: it keeps holds in
// place, keeps reserved nodes free, hands them over, opens rent for a moment, and ends a pause's warning.
//
// It decides nothing. It goes only by the records that journalled actions left on Workloads, so it
// takes up after a restart where it left off, and stops when they are taken back.
package keeper

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Keeper is safe for concurrent use, once its exported fields are set.
type Keeper struct {
	lever.Hand
	// Fleet returns the last read, or nil if that failed.
	Fleet      func() *fleet.Fleet
	Workers    map[string]*kube.Client
	RentCohort string
	// HoldsWork reports whether the timed hold was shown to work.
	HoldsWork func() bool
	// Life is the longest that a placeholder outlasts the sidecar.
	Life time.Duration
	Log  *slog.Logger

	// mu is held for a pass, and guards the rest.
	mu       sync.Mutex
	attempts map[types.UID]*attempt
	// looked gives when a paused job's pods were last looked for.
	looked map[types.UID]time.Time
	// hurried has the waiting placeholders that Kueue was asked to look at.
	hurried map[types.UID]bool
	// rented is the quota that is open, by flavor, and nil before the first pass. unsure says that the last write of it failed.
	rented  map[string]int
	unsure  bool
	trouble string
	// blind is since when the read or the watch has been failing. uncovered says that the placeholders were removed since.
	blind     time.Time
	uncovered bool
}

// pass is one look at all Workloads.
type pass struct {
	*Keeper
	fleet *fleet.Fleet
	now   time.Time
	// jobs are the unfinished Workloads of others, in Kueue's order.
	jobs, placeholders []*object.Workload
}

// Run makes a pass after each change and once a second, until the context ends.
func (k *Keeper) Run(ctx context.Context) {
	const gather = 20 * time.Millisecond
	for wait := gather; ; {
		select {
		case <-ctx.Done():
			return
		case <-k.Mirror.Changed:
		case <-time.After(time.Second):
		}
		select {
		case <-ctx.Done():
			continue
		case <-time.After(wait):
		}
		// A server that refuses is not asked many times a second.
		if _, err := k.Pass(ctx); err != nil {
			wait = min(max(4*wait, 200*time.Millisecond), 5*time.Second)
		} else {
			wait = gather
		}
	}
}

// Pass reports whether something is under way that a later pass must complete.
func (k *Keeper) Pass(ctx context.Context) (busy bool, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	err = kube.Survive(func() (err error) {
		busy, err = k.pass(ctx)
		return err
	})()
	if ctx.Err() == nil {
		k.tell(err)
	}
	return busy, err
}

func (k *Keeper) pass(ctx context.Context) (busy bool, err error) {
	all, current := k.Mirror.Live()
	p := &pass{Keeper: k, fleet: k.Fleet(), now: time.Now()}
	if !current || p.fleet == nil {
		return true, k.standBack(ctx, p.now)
	}
	k.blind = time.Time{}
	if k.attempts == nil {
		k.attempts, k.looked = map[types.UID]*attempt{}, map[types.UID]time.Time{}
	}
	errTidy := errors.Join(p.sort(ctx, all), p.unpin(ctx), p.forgetResetBoosts(ctx))
	rooms := p.rooms()
	heirs := p.heirs(rooms)
	// Rivals are out of the queue before anything comes free, and come back only after it is taken or closed.
	fence := p.fence(heirs)
	errHolds := p.align(ctx, fence, true)
	settled := p.settled(heirs, len(fence))
	renters := settled
	if errHolds != nil {
		renters = nil // A rival that is not held could take the quota.
	}
	err = errors.Join(errTidy, errHolds, p.pinRacks(ctx, heirs), p.cover(ctx, rooms, settled), p.open(ctx, renters), p.hurry(ctx, settled),
		p.align(ctx, fence, false), p.pauses(ctx, len(settled) < len(heirs)))
	return len(heirs) > 0 || slices.ContainsFunc(p.jobs, func(w *object.Workload) bool { return w.Record.Pause != nil && w.Runs() }), err
}

// tell logs trouble when it begins.
func (k *Keeper) tell(err error) {
	if was := k.trouble; err == nil {
		k.trouble = ""
	} else if k.trouble = err.Error(); k.trouble != was {
		k.Log.Warn("an action cannot be followed through for now", "cause", err)
	}
}

// sort fills the pass, and removes what is of no more use.
func (p *pass) sort(ctx context.Context, all []*object.Workload) error {
	var spent []*object.Workload
	for _, w := range all {
		switch {
		case w.Copied():
		case w.Role() == object.Placeholder:
			p.placeholders = append(p.placeholders, w)
		case w.Role() == "" && !w.Is(object.Finished):
			p.jobs = append(p.jobs, w)
		case w.Role() == "" && lever.Marked(w), w.Role() != "" && p.now.Sub(w.CreationTimestamp.Time) > 5*time.Minute:
			spent = append(spent, w)
		}
	}
	slices.SortFunc(p.jobs, func(a, b *object.Workload) int { return cmp.Or(fleet.Order(a, b), cmp.Compare(a.UID, b.UID)) })
	return each(spent, func(w *object.Workload) error {
		if w.Role() != "" {
			return p.Remove(ctx, w)
		}
		_, err := p.Clear(ctx, lever.RefOf(w))
		return err
	})
}

// unpin takes off the pins that linger.
func (p *pass) unpin(ctx context.Context) error {
	return each(slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool { return !w.PinLingers() }), func(w *object.Workload) error {
		return p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error { return e.Unpin(ctx) })
	})
}

// forgetResetBoosts takes the boosts that Kueue has removed out of the records.
func (p *pass) forgetResetBoosts(ctx context.Context) error {
	reset := slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool { return !w.BoostWasReset })
	return each(reset, func(w *object.Workload) error {
		return p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error { return e.Save(ctx, e.Record) })
	})
}

// align sets the delays that are due, or else ends those that are not.
func (p *pass) align(ctx context.Context, fence map[types.UID]time.Time, setting bool) error {
	off := slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool {
		due, differs := lever.Due(w, p.now, fence[w.UID])
		return !differs || setting == due.Until.IsZero() || !setting && p.unsure && w.Delay() == object.FencedMessage
	})
	return each(off, func(w *object.Workload) error {
		q := p.fleet.Queue(w)
		return p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error {
			switch due, differs := lever.Due(e.Workload, time.Now(), fence[w.UID]); {
			case !differs:
			case e.Is(object.QuotaReserved):
				p.Log.Warn("a hold has leaked, and Kueue has admitted the job early", "workload", name(w))
			case e.Delay() == "" && due.Message == object.HeldMessage(due.Until) && time.Since(e.Record.Hold.Made) > 2*time.Second:
				p.Log.Warn("a hold has leaked, and is written again", "workload", name(w))
			}
			return e.Align(ctx, fence[w.UID], q != nil && q.Strict())
		})
	})
}

func name(w *object.Workload) string { return w.Namespace + "/" + w.Name }

// each works on several at once, and returns the first error other than that a Workload is gone.
func each[T any](items []T, work func(T) error) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, item := range items {
		group.Go(kube.Survive(func() error {
			if err := work(item); !errors.Is(err, model.ErrGone) {
				return err
			}
			return nil
		}))
	}
	return group.Wait()
}
