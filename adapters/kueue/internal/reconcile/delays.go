package reconcile

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
)

// These are the values of syncDelays' argument setting.
const (
	setDelays = true
	endDelays = false
)

// syncDelays brings the jobs' delays in line with [lever.DueDelay]. One call either sets the delays that are due or
// ends those that are not, so that a round can hold jobs first and release jobs last. rivalHolds has the holds that
// the hand-overs need. A delay is the status that keeps a Workload out of the queue until a time.
func (p *round) syncDelays(ctx context.Context, rivalHolds map[types.UID]time.Time, setting bool) error {
	// The function returns true for the jobs that this call leaves as they are.
	outOfSync := slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool {
		due, differs := lever.DueDelay(w, p.now, rivalHolds[w.UID])
		if !differs {
			return true
		}
		if setting {
			// A new rival is held only after Kueue's first try. A hold would not stop that try, and if Kueue's verdict
			// erased the hold, that change would line up a second try.
			tooEarly := due.Message == object.HandOverMessage && p.lacksVerdict(w) &&
				p.now.Sub(w.CreationTimestamp.Time) < maxVerdictWait
			return due.Until.IsZero() || tooEarly
		}
		// Rivals stay held while rent quota may still be open.
		return !due.Until.IsZero() || p.rentQuotaUnknown && w.DelayMessage() == object.HandOverMessage
	})
	return inParallel(outOfSync, func(w *object.Workload) error {
		q := p.fleet.Queue(w)
		return p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error {
			// A hold has leaked if Kueue has admitted the job in spite of it, or has erased its delay. This only logs
			// that.
			switch due, differs := lever.DueDelay(e.Workload, time.Now(), rivalHolds[w.UID]); {
			case !differs:
			case e.Is(object.QuotaReserved):
				p.Log.Warn("a hold has leaked, and Kueue has admitted the job early", "workload", workloadName(w))
			case e.DelayMessage() == "" && due.Message == object.HeldMessage(due.Until) &&
				time.Since(e.Record.Hold.Made) > holdWriteTime:
				p.Log.Warn("a hold has leaked, and is written again", "workload", workloadName(w))
			}
			return e.SyncDelay(ctx, rivalHolds[w.UID], q != nil && q.StrictFIFO())
		})
	})
}
