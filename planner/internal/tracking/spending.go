package tracking

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/store"
)

// The kinds of expense, as the store has them. The amount is money for rented, and GPUs for paused.
const rented, paused = "rent", "pause"

// spending has the amount of each recent expense that counts against a spending limit. It is nil before it is loaded.
type spending map[store.Expense]float64

// Spent is what counts against the spending limits now.
type Spent struct {
	// Rent is the rent for the runs that Dayahead placed on rented nodes in the last 24 hours.
	Rent float64
	// PausedGPUs are those of the jobs that were paused in the last hour.
	PausedGPUs int
}

// total sums the expenses of each kind. It adds the smallest amounts first, so that rounding does not depend on the order of
// a map.
func (s spending) total() Spent {
	sums := map[string]float64{}
	for _, e := range slices.SortedFunc(maps.Keys(s), func(a, b store.Expense) int { return cmp.Compare(s[a], s[b]) }) {
		sums[e.Kind] += s[e]
	}
	return Spent{sums[rented], int(sums[paused])}
}

// trackSpending adds the expenses that a fleet's jobs show, drops those that are too old to count, and stores the result. It
// does nothing if no spending limit is configured.
func (t *Tracker) trackSpending(ctx context.Context, f *fleet.Fleet) error {
	if t.config.Limits.RentPerDay == nil && t.config.Limits.PausedGPUsPerHour == nil {
		return nil
	}
	if t.spending == nil {
		stored, err := t.store.Spending(ctx)
		if err != nil {
			return err
		}
		t.spending = stored
	}
	updated := maps.Clone(t.spending)
	for _, c := range f.Clusters {
		// t.ended is needed too: a job that was still stopping at the last read may now have an end before that read.
		for _, jobs := range [...][]model.Observed{t.ended[c.Cluster], c.Jobs} {
			for i := range jobs {
				updated.addJob(f, c, &jobs[i], t.pauses)
			}
		}
	}
	maps.DeleteFunc(updated, func(e store.Expense, _ float64) bool { return f.Now.Sub(time.Unix(e.At, 0)) >= countsFor[e.Kind] })
	if !maps.Equal(updated, t.spending) {
		if err := t.store.PutSpending(ctx, updated); err != nil {
			return err
		}
	}
	t.spending = updated
	return nil
}

// addJob records a job's last pause, and the rent for its run if Dayahead placed the run on rented nodes. Until the run
// ends, the rent is counted for the whole time limit; afterwards, for the real length. 8 GPUs at 2 an hour with a limit of
// 10 hours count as 160, and as 48 once the run has ended after 3 hours.
func (s spending) addJob(f *fleet.Fleet, c *fleet.Cluster, o *model.Observed, pauses Pauses) {
	if last, ok := pauses[observed.KeyOf(o.ID)]; ok {
		s[store.Expense{Kind: paused, Cluster: c.Cluster, Job: o.ID.ID, At: last.at.Unix()}] = float64(max(o.GPUs, o.Nodes*o.GPUsPerNode))
	}
	perHour := 0.0
	for _, h := range o.Holds {
		if p := f.PoolOf[c.Prefix+h.Node]; p != nil && p.Rent != nil {
			perHour += p.Rent.PerGPUHour * float64(observed.WholeGPUs(observed.ShareOf(h)))
		}
	}
	if perHour == 0 {
		return
	}
	// A run is identified by its number and not by its start, because the reported start moves while cloud nodes boot.
	run := store.Expense{Kind: rented, Cluster: c.Cluster, Job: fmt.Sprintf("%s run %d", o.ID.ID, o.Restarts+1), At: f.Now.Unix()}
	alreadyCounted := false
	for e := range s {
		if e.Kind == rented && e.Cluster == run.Cluster && e.Job == run.Job {
			run = e
			alreadyCounted = true
		}
	}
	limit, _ := observed.Limit(o)
	switch {
	case !alreadyCounted && (o.Steering.Pools == nil || f.Now.Sub(o.Started) >= countsFor[rented]):
		// Dayahead did not place the run, or it began too long ago to count.
	case o.Phase != model.PhaseRunning && !o.Ended.IsZero() && !o.Ended.After(f.Now):
		s[run] = perHour * max(0, o.Ended.Sub(o.Started).Hours())
	default:
		s[run] = perHour * max(limit, f.Now.Sub(o.Started)).Hours()
	}
}
