package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"
)

// Verdict is the judgement of a plan.
type Verdict struct {
	Valid bool `json:"valid"`
	// Faults names each broken rule. With faults, the other figures may leave out the jobs at fault.
	Faults []string `json:"faults"`
	Cost   float64  `json:"cost"`
	Terms  Terms    `json:"terms"`
	// Late, Paused, Deferred and Rented count jobs. Late jobs miss their deadline, and Rented jobs have a new run on
	// rented nodes.
	Late     int `json:"late"`
	Paused   int `json:"paused"`
	Deferred int `json:"deferred"`
	Rented   int `json:"rented"`
}

// Err returns nil for a valid plan, and otherwise its first faults.
func (v *Verdict) Err() error { return faults(v.Faults).err() }

// Check checks a plan against the hard rules, works out its cost, and compares that with the cost and the bound that
// the plan states.
func (p *Problem) Check(plan Plan) Verdict {
	v := p.Price(plan)
	found := faults(v.Faults)
	tolerance := statedCostShare*v.Cost + statedCostRounding
	// A plan that was read without a cost has none to compare. Both comparisons are negated so that NaN fails them.
	if v.Valid && !plan.unpriced && !(math.Abs(plan.Cost-v.Cost) <= tolerance) {
		found.add("plan", "it states a cost of %.2f, but costs %.2f", plan.Cost, v.Cost)
	}
	if v.Valid && !(plan.Bound <= v.Cost+tolerance) {
		found.add("plan", "its bound of %.2f is above its cost of %.2f", plan.Bound, v.Cost)
	}
	v.Faults, v.Valid = found, len(found) == 0
	return v
}

// Price checks a plan against the hard rules and works out its cost. Unlike Check, it ignores the cost and the bound
// that the plan states.
func (p *Problem) Price(plan Plan) Verdict {
	var v Verdict
	found := faults{}
	if plan.Version != Version {
		found.add("plan", "version is %d; this program reads version %d", plan.Version, Version)
	}
	entries := p.entries(plan, &found)
	choices := make([]choice, 0, len(p.snapshot.Jobs))
	for i := range p.snapshot.Jobs {
		job := &p.snapshot.Jobs[i]
		c, err := p.choiceOf(job, entries[job.ID])
		if s, settled := p.settled[job.ID]; settled && !s.matches(entries[job.ID]) {
			err = fmt.Errorf("does not keep to what is settled for it: %s", cmp.Or(s.Entry.Reason, "it is booked"))
		}
		if err != nil {
			found.add("job "+job.ID, "%v", err)
			continue
		}
		// NewProblem has checked the booked runs already.
		if job.Booked == nil {
			p.checkRun(c, &found)
		}
		choices = append(choices, c)
		v.count(c, p.cost(c))
	}
	p.checkCapacity(choices, &found)
	p.checkChains(choices, &found)
	p.checkBudget(choices, &found)
	p.checkTiers(choices, &found)
	v.Cost, v.Faults, v.Valid = v.Terms.Total(), found, len(found) == 0
	return v
}

// count adds one job's cost to the verdict, and counts the job if it is late, paused, deferred or rented.
func (v *Verdict) count(c choice, cost Terms) {
	v.Terms.add(cost)
	if cost.Deadlines > 0 {
		v.Late++
	}
	if c.pausedByDayahead() {
		v.Paused++
	}
	if c.start == none && (c.pause != none || c.job.Running == nil) {
		v.Deferred++
	}
	if c.start != none && c.pool.Rent != nil {
		v.Rented++
	}
}

// entries returns the plan's entry for each job, by id. A job that the plan does not name gets an empty entry.
func (p *Problem) entries(plan Plan, found *faults) map[string]*Entry {
	absent := &Entry{}
	entries := make(map[string]*Entry, len(p.snapshot.Jobs))
	for i := range p.snapshot.Jobs {
		entries[p.snapshot.Jobs[i].ID] = absent
	}
	for i := range plan.Jobs {
		e := &plan.Jobs[i]
		if before := entries[e.ID]; before == nil {
			found.add("job "+e.ID, "the snapshot has no such job")
		} else if before != absent {
			found.add("job "+e.ID, "the plan names it twice")
		}
		entries[e.ID] = e
	}
	return entries
}

// choiceOf turns an entry into a choice, which has its times in slots and its pool looked up. It fails if the entry is
// so wrong that no cost can be worked out for it.
func (p *Problem) choiceOf(job *Job, e *Entry) (c choice, err error) {
	if s, settled := p.settled[job.ID]; settled && s.matches(e) {
		return p.settledChoices[job.ID], nil
	}
	if !e.Stop.IsZero() {
		return c, errors.New("has a stop, which only a booking gives")
	}
	c = choice{job: job, pool: p.poolByName[e.Pool], nodes: e.Nodes}
	if c.pause, err = p.slotOf("pause", e.Pause); err != nil {
		return c, err
	}
	if c.start, err = p.slotOf("start", e.Start); err != nil {
		return c, err
	}
	if c.pause != none {
		if err = p.checkPause(job, c.pause); err != nil {
			return c, err
		}
	}
	switch {
	case c.start == none && (e.Pool != "" || len(e.Nodes) > 0):
		return c, errors.New("has a place but no start")
	case c.start == none:
		return c, nil
	case job.Running != nil && c.pause == none:
		return c, errors.New("is running, so it can start again only after a pause")
	case c.pool == nil:
		return c, fmt.Errorf("unknown pool %q", e.Pool)
	}
	for _, name := range e.Nodes {
		if n := p.nodes[name]; n == nil || n.pool != c.pool {
			return c, fmt.Errorf("node %s is not in pool %s", name, e.Pool)
		}
	}
	return c, nil
}

// slotOf returns the slot that begins at t, or none for the zero time. field names the time in an error.
func (p *Problem) slotOf(field string, t time.Time) (int, error) {
	if t.IsZero() {
		return none, nil
	}
	exact := p.hoursFromNow(t) / p.slotHours
	slot := int(math.Round(exact))
	switch {
	case math.Abs(exact-float64(slot)) >= slotTolerance:
		return 0, fmt.Errorf("%s %s is not on a slot boundary", field, t.Format(time.RFC3339))
	case slot < 0 || slot >= p.horizon:
		return 0, fmt.Errorf("%s %s is outside the horizon", field, t.Format(time.RFC3339))
	}
	return slot, nil
}
