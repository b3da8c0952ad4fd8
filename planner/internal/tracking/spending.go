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

// The kinds of expense.
const rented, paused = "rent", "pause"

// countsFor gives how long an expense of each kind counts against its limit.
var countsFor = map[string]time.Duration{rented: 24 * time.Hour, paused: time.Hour}

// spending is what Dayahead's actions have lately used of the limits. It is nil before it is loaded.
type spending map[store.Expense]float64

// Spent is what counts against the spending limits now.
type Spent struct {
	// Rent is that of the runs which began in the last 24 hours.
	Rent float64
	// PausedGPUs are those of the jobs that were paused in the last hour.
	PausedGPUs int
}

// total adds the smallest amounts first, so that the sum does not depend on the order of a map.
func (s spending) total() Spent {
	sums := map[string]float64{}
	for _, e := range slices.SortedFunc(maps.Keys(s), func(a, b store.Expense) int { return cmp.Compare(s[a], s[b]) }) {
		sums[e.Kind] += s[e]
	}
	return Spent{sums[rented], int(sums[paused])}
}

// trackSpending adds the expenses that a fleet's jobs show, and drops those that no longer count.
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
		// A job that was still ending at the last read is among those that ended before it.
		for _, jobs := range [...][]model.Observed{t.ended[c.Cluster], c.Jobs} {
			for i := range jobs {
				updated.note(f, c, &jobs[i], t.pauses)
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

// note counts a job's pause, and a run that Dayahead placed on rented nodes: up to its limit until it has ended.
func (s spending) note(f *fleet.Fleet, c *fleet.Cluster, o *model.Observed, pauses Pauses) {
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
	// A run's start moves while its nodes boot, and it is still the same run.
	run := store.Expense{Kind: rented, Cluster: c.Cluster, Job: fmt.Sprintf("%s run %d", o.ID.ID, o.Restarts+1), At: f.Now.Unix()}
	known := false
	for e := range s {
		if e.Kind == rented && e.Cluster == run.Cluster && e.Job == run.Job {
			run, known = e, true
		}
	}
	switch limit, _ := observed.Limit(o); {
	case !known && (o.Steering.Pools == nil || f.Now.Sub(o.Started) >= countsFor[rented]):
	case o.Phase != model.PhaseRunning && !o.Ended.IsZero() && !o.Ended.After(f.Now):
		s[run] = perHour * max(0, o.Ended.Sub(o.Started).Hours())
	default:
		s[run] = perHour * max(limit, f.Now.Sub(o.Started)).Hours()
	}
}
