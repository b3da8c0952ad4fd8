package view

import (
	"cmp"
	"slices"
	"time"

	"dayahead/planner"
)

// Score is what a plan costs, how it came from the one before, and what GPUs are worth in it.
type Score struct {
	Summary Summary `json:"summary"`
	// Previous is absent if no earlier plan is kept. Causes and Changes are then empty.
	Previous *Summary `json:"previous,omitzero"`
	Causes   Causes   `json:"causes"`
	Changes  []Change `json:"changes"`
	// From is the beginning of the first hour of Prices.
	From   time.Time `json:"from"`
	Prices []Price   `json:"prices"`
}

// Causes counts what happened between two plans.
type Causes struct {
	Submitted int `json:"submitted"`
	Started   int `json:"started"`
	// Ended jobs have left the queue, EndedEarly of them ahead of the forecast. Overrunning ones now end later than it said.
	Ended       int `json:"ended"`
	EndedEarly  int `json:"ended_early"`
	Overrunning int `json:"overrunning"`
	// Requeued jobs ran, and wait again.
	Requeued  int `json:"requeued"`
	NodesDown int `json:"nodes_down"`
	NodesBack int `json:"nodes_back"`
}

// Change is a job that two plans treat differently.
type Change struct {
	ID   string `json:"id"`
	Team string `json:"team,omitzero"`
	GPUs int    `json:"gpus"`
	// Kind is earlier, later, moved, booked, deferred, paused or "runs on".
	Kind   string `json:"kind"`
	Before *Run   `json:"before,omitzero"`
	After  *Run   `json:"after,omitzero"`
	// Reason is the new plan's for the job's wait.
	Reason string `json:"reason,omitzero"`
}

// Price is what a pool's GPUs are worth to the known jobs.
type Price struct {
	Pool string `json:"pool"`
	// Hourly is the mean worth of a GPU-hour in each hour.
	Hourly []float64 `json:"hourly"`
	// RackWorth is what one more rack of RackGPUs is worth up to the horizon, at these prices.
	RackGPUs  int     `json:"rack_gpus"`
	RackWorth float64 `json:"rack_worth"`
}

// Plan is a cycle with what is derived from it.
type Plan struct {
	Cycle    *planner.Cycle
	Timeline *Timeline
	Summary  Summary
}

// NewPlan needs a cycle with a plan.
func NewPlan(c *planner.Cycle) *Plan {
	t := NewTimeline(c)
	return &Plan{c, t, NewSummary(c, t)}
}

// NewScore holds a plan against the previous one, which may be nil. The largest jobs' changes come first.
func NewScore(plan, previous *Plan) Score {
	s := Score{Summary: plan.Summary, From: plan.Timeline.Now, Prices: pricesOf(plan.Cycle)}
	if previous == nil {
		return s
	}
	s.Previous = new(previous.Summary)
	policy, now := plan.Cycle.Snapshot.Policy, plan.Timeline.Now
	tolerance := time.Duration(max(policy.Slot, policy.Churn.Tolerance))
	gone := map[string]*Job{}
	for i := range previous.Timeline.Jobs {
		gone[previous.Timeline.Jobs[i].ID] = &previous.Timeline.Jobs[i]
	}
	for i := range plan.Timeline.Jobs {
		j := &plan.Timeline.Jobs[i]
		was := gone[j.ID]
		if was == nil || !was.Submitted.Equal(j.Submitted) {
			s.Causes.Submitted++
			continue
		}
		delete(gone, j.ID)
		count(&s.Causes.Started, was.Running == nil && j.Running != nil)
		count(&s.Causes.Requeued, was.Running != nil && j.Running == nil)
		count(&s.Causes.Overrunning, was.Running != nil && j.Running != nil && j.Running.End.Sub(was.Running.End) > tolerance)
		if kind := changeOf(was, j, now, tolerance); kind != "" {
			s.Changes = append(s.Changes, Change{j.ID, j.Team, j.GPUs, kind, was.Planned, j.Planned, j.Reason})
		}
	}
	for _, was := range gone {
		s.Causes.Ended++
		count(&s.Causes.EndedEarly, was.last() != nil && was.last().End.Sub(now) > tolerance)
	}
	before, after := downNodes(previous.Timeline), downNodes(plan.Timeline)
	for node := range after {
		count(&s.Causes.NodesDown, !before[node])
	}
	for node := range before {
		count(&s.Causes.NodesBack, !after[node])
	}
	slices.SortStableFunc(s.Changes, func(a, b Change) int { return b.GPUs - a.GPUs })
	return s
}

func changeOf(was, j *Job, now time.Time, tolerance time.Duration) string {
	switch {
	case j.Running != nil && was.Pause.IsZero() && !j.Pause.IsZero():
		return "paused"
	case j.Running != nil && !was.Pause.IsZero() && j.Pause.IsZero() && slices.Equal(was.Running.Nodes, j.Running.Nodes):
		return "runs on"
	case j.Running != nil, was.Planned == nil && j.Planned == nil:
		return ""
	case was.Planned == nil:
		return "booked"
	case j.Planned == nil:
		return "deferred"
	}
	switch shift := j.Planned.Start.Sub(later(now, was.Planned.Start)); {
	case shift > tolerance:
		return "later"
	case shift < -tolerance:
		return "earlier"
	case was.Planned.Pool != j.Planned.Pool:
		return "moved"
	}
	return ""
}

func downNodes(t *Timeline) map[string]bool {
	down := map[string]bool{}
	for _, b := range t.Blocks {
		if b.Down && !b.From.After(t.Now) {
			for _, node := range b.Nodes {
				down[node] = true
			}
		}
	}
	return down
}

// pricesOf leaves out cloud offers, whose price is their rent. The pool where a rack would pay most comes first.
func pricesOf(c *planner.Cycle) (prices []Price) {
	slot := c.Snapshot.Policy.Slot
	for _, site := range c.Snapshot.Sites {
		for _, pool := range site.Pools {
			if pool.Rent != nil {
				continue
			}
			p, slots := Price{Pool: pool.Name}, []float64{}
			for _, rack := range pool.Racks {
				p.RackGPUs = max(p.RackGPUs, len(rack.Nodes)*pool.GPUsPerNode)
			}
			for t, price := range c.Plan.Prices[pool.Name] {
				hour := int(time.Duration(t) * time.Duration(slot) / time.Hour)
				for len(p.Hourly) < hour { // A slot may be longer than an hour.
					p.Hourly, slots = append(p.Hourly, p.Hourly[len(p.Hourly)-1]), append(slots, 1)
				}
				if len(p.Hourly) == hour {
					p.Hourly, slots = append(p.Hourly, 0), append(slots, 0)
				}
				slots[hour]++
				p.Hourly[hour] += (price - p.Hourly[hour]) / slots[hour]
				p.RackWorth += price * slot.Hours() * float64(p.RackGPUs)
			}
			prices = append(prices, p)
		}
	}
	slices.SortStableFunc(prices, func(a, b Price) int { return cmp.Compare(b.RackWorth, a.RackWorth) })
	return prices
}
