package model

import "fmt"

// Cap limits what a group of jobs may have running at once: a quota, or an array's throttle. Nil is no limit.
type Cap struct {
	GPUs *int `json:"gpus,omitzero"`
	Jobs *int `json:"jobs,omitzero"`
}

// Budget limits what one plan may spend. Nil is no limit.
type Budget struct {
	// Rent is for new runs, each counted up to its job's Limit if that is longer.
	// A job that is SentToCloud does not count.
	Rent *float64 `json:"rent,omitzero"`
	// PausedGPUs is the GPUs of all paused jobs together.
	PausedGPUs *int `json:"paused_gpus,omitzero"`
}

// capUse is how much of a cap is taken in one slot.
type capUse struct{ gpus, jobs int }

// Allows reports whether so many GPUs, in so many jobs, may run at once.
func (c Cap) Allows(gpus, jobs int) bool {
	return (c.GPUs == nil || gpus <= *c.GPUs) && (c.Jobs == nil || jobs <= *c.Jobs)
}

// addToCaps counts a job from one slot until another, or with sign -1 takes it away.
func (l load) addToCaps(job *Job, from, until, sign int) {
	l.useCaps(job.Caps, from, until, capUse{gpus: sign * job.GPUs(), jobs: sign})
}

func (l load) useCaps(names []string, from, until int, use capUse) {
	for _, name := range names {
		if l.caps[name] == nil {
			l.caps[name] = make([]capUse, l.horizon)
		}
		for t := from; t < min(until, l.horizon); t++ {
			l.caps[name][t].gpus += use.gpus
			l.caps[name][t].jobs += use.jobs
		}
	}
}

// exceededCap names a cap that is exceeded during a new run, which extra adds if it is not yet counted.
func (l load) exceededCap(c choice, extra int) string {
	for _, name := range c.job.Caps {
		for t := c.start; t < min(l.end(c), len(l.caps[name])); t++ {
			use := l.caps[name][t]
			if !l.Problem.caps[name].Allows(use.gpus+extra*c.job.GPUs(), use.jobs+extra) {
				return name
			}
		}
	}
	return ""
}

// checkChains holds each new run to the ends of the jobs that it comes after.
func (p *Problem) checkChains(choices []choice, found *faults) {
	var byID map[string]choice
	for _, c := range choices {
		if c.start == none || len(c.job.After) == 0 {
			continue
		}
		if byID == nil {
			byID = make(map[string]choice, len(choices))
			for _, other := range choices {
				byID[other.job.ID] = other
			}
		}
		for _, id := range c.job.After {
			if before, ok := byID[id]; ok {
				if end, _ := p.outcome(before); end > c.start {
					found.add("job "+c.job.ID, "starts at %s, before job %s has ended", p.timeOf(c.start), id)
				}
			}
		}
	}
}

func (p *Problem) checkBudget(choices []choice, found *faults) {
	rent, paused := 0.0, 0
	for _, c := range choices {
		if c.start != none && !c.job.SentToCloud {
			rent += p.rent(c.job, c.pool, max(p.end(c)-c.start, p.slots(c.job.Limit.Hours())))
		}
		if _, settled := p.settled[c.job.ID]; c.pause != none && !settled {
			paused += c.job.GPUs()
		}
	}
	budget := p.budget
	if budget.Rent != nil && rent > *budget.Rent*(1+1e-9) {
		found.add("plan", "it may rent for %.2f, and the budget is %.2f", rent, *budget.Rent)
	}
	if budget.PausedGPUs != nil && paused > *budget.PausedGPUs {
		found.add("plan", "it pauses %d GPUs, and the budget is %d", paused, *budget.PausedGPUs)
	}
}

// capObjection names a cap that the job exceeds all by itself.
func (p *Problem) capObjection(job *Job) string {
	for _, name := range job.Caps {
		if !p.capsFor(job)[name].Allows(job.GPUs(), 1) {
			return fmt.Sprintf("the limit %q leaves no room for it", name)
		}
	}
	return ""
}

// capsFor returns the caps as a job finds them: less the booked runs, unless it is settled itself.
func (p *Problem) capsFor(job *Job) map[string]Cap {
	if _, settled := p.settled[job.ID]; settled {
		return p.snapshot.Caps
	}
	return p.caps
}
