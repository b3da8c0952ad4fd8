package planner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

// Limits are what no plan may exceed.
type Limits struct {
	// RentPerDay caps the rent for the runs that begin in any 24 hours. Nil is no cap.
	RentPerDay *float64 `json:"rent_per_day,omitzero" yaml:"rent_per_day,omitempty"`
	// PausedGPUsPerHour caps the GPUs of the jobs that are paused in any hour. Nil is no cap.
	PausedGPUsPerHour *int `json:"paused_gpus_per_hour,omitzero" yaml:"paused_gpus_per_hour,omitempty"`
	// Protection is how long after each start no job is paused.
	Protection model.Duration `json:"protection,omitzero" yaml:"protection,omitempty"`
}

func (v *configCheck) limits() {
	if rent := v.Limits.RentPerDay; rent != nil {
		v.amount("limits.rent_per_day", *rent)
	}
	if gpus := v.Limits.PausedGPUsPerHour; gpus != nil {
		v.need(*gpus >= 0 && *gpus <= math.MaxInt32, "limits.paused_gpus_per_hour", "is %d; it must be 0 or more", *gpus)
	}
	v.need(v.Limits.Protection >= 0, "limits.protection", "is %s; it must not be negative", v.Limits.Protection)
}

// The kinds of expense, and how long each counts.
const rented, paused = "rent", "pause"

var countsFor = map[string]time.Duration{rented: 24 * time.Hour, paused: time.Hour}

// spending is what Dayahead's actions have lately used of the limits. It is nil before it is loaded.
type spending map[store.Expense]float64

// trackSpending brings the spending up to date with a maker's states, and gives the maker what is left.
func (p *Planner) trackSpending(ctx context.Context, m *Maker) (err error) {
	if p.config.Limits.RentPerDay == nil && p.config.Limits.PausedGPUsPerHour == nil {
		return nil
	}
	if p.spending == nil {
		if p.spending, err = p.store.Spending(ctx); err != nil {
			p.spending = nil
			return err
		}
	}
	now := maps.Clone(p.spending)
	for _, c := range m.clusters {
		// A job that was still ending at the last read is among those that ended before it.
		for _, jobs := range [...][]model.Observed{p.ended[c.Cluster], c.Jobs} {
			for i := range jobs {
				now.note(m, c, &jobs[i])
			}
		}
	}
	maps.DeleteFunc(now, func(e store.Expense, _ float64) bool { return m.now.Sub(time.Unix(e.At, 0)) >= countsFor[e.Kind] })
	if !maps.Equal(now, p.spending) {
		if err := p.store.PutSpending(ctx, now); err != nil {
			return err
		}
	}
	p.spending, m.spent = now, map[string]float64{}
	for _, e := range slices.SortedFunc(maps.Keys(now), func(a, b store.Expense) int { return cmp.Compare(now[a], now[b]) }) {
		m.spent[e.Kind] += now[e]
	}
	return nil
}

// note counts a job's pause, and a run that Dayahead placed on rented nodes: up to its limit until it has ended.
func (s spending) note(m *Maker, c *cluster, o *model.Observed) {
	if last, ok := m.pauses[keyOf(o.ID)]; ok {
		s[store.Expense{Kind: paused, Cluster: c.Cluster, Job: o.ID.ID, At: last.at.Unix()}] = float64(max(o.GPUs, o.Nodes*o.GPUsPerNode))
	}
	perHour := 0.0
	for _, h := range o.Holds {
		if p := m.poolOf[c.prefix+h.Node]; p != nil && p.Rent != nil {
			perHour += p.Rent.PerGPUHour * float64(wholeGPUs(shareOf(h)))
		}
	}
	if perHour == 0 {
		return
	}
	// A run's start moves while its nodes boot, and it is still the same run.
	run := store.Expense{Kind: rented, Cluster: c.Cluster, Job: fmt.Sprintf("%s run %d", o.ID.ID, o.Restarts+1), At: m.now.Unix()}
	known := false
	for e := range s {
		if e.Kind == rented && e.Cluster == run.Cluster && e.Job == run.Job {
			run, known = e, true
		}
	}
	switch limit, _ := limitOf(o); {
	case !known && (o.Steering.Pools == nil || m.now.Sub(o.Started) >= countsFor[rented]):
	case o.Phase != model.PhaseRunning && !o.Ended.IsZero() && !o.Ended.After(m.now):
		s[run] = perHour * max(0, o.Ended.Sub(o.Started).Hours())
	default:
		s[run] = perHour * max(limit, m.now.Sub(o.Started)).Hours()
	}
}

// left returns what the limits leave to one plan.
func (m *Maker) left() model.Budget {
	var b model.Budget
	if rent := m.config.Limits.RentPerDay; rent != nil {
		b.Rent = new(max(0, *rent-m.spent[rented]))
	}
	if gpus := m.config.Limits.PausedGPUsPerHour; gpus != nil {
		b.PausedGPUs = new(max(0, *gpus-int(m.spent[paused])))
	}
	return b
}
