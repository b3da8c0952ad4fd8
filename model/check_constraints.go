package model

import "fmt"

// capUse is how much of a cap is taken in one slot.
type capUse struct{ gpus, jobs int }

// addToCaps counts a job in its caps from one slot up to another if sign is 1, and takes it away if sign is -1.
func (l load) addToCaps(job *Job, from, until, sign int) {
	l.useCaps(job.Caps, from, until, capUse{gpus: sign * job.GPUs(), jobs: sign})
}

func (l load) useCaps(names []string, from, until int, use capUse) {
	for _, name := range names {
		if l.capUses[name] == nil {
			l.capUses[name] = make([]capUse, l.horizon)
		}
		row := l.capUses[name]
		for t := from; t < min(until, l.horizon); t++ {
			row[t].gpus += use.gpus
			row[t].jobs += use.jobs
		}
	}
}

// capLoad is one cap, with what is taken of it by slot. uses is empty if nothing is.
type capLoad struct {
	name string
	Cap
	uses []capUse
}

// capsOf returns the loads of a job's caps.
func (l load) capsOf(job *Job) []capLoad {
	caps := make([]capLoad, len(job.Caps))
	for i, name := range job.Caps {
		caps[i] = capLoad{name, l.caps[name], l.capUses[name]}
	}
	return caps
}

// exceededCap returns the name of one of the caps that is exceeded from slot from up to slot until, with extra taken
// beside its load, and the last such slot. It returns "" and none if there is no such cap.
func exceededCap(caps []capLoad, from, until int, extra capUse) (name string, slot int) {
	for _, c := range caps {
		for t := min(until, len(c.uses)) - 1; t >= from; t-- {
			if !c.Allows(c.uses[t].gpus+extra.gpus, c.uses[t].jobs+extra.jobs) {
				return c.name, t
			}
		}
	}
	return "", none
}

// checkChains checks that no new run starts before the jobs in its After have ended.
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
				if end, _ := p.endAndWorkDone(before); end > c.start {
					found.add("job "+c.job.ID, "starts at %s, before job %s has ended", p.formatSlot(c.start), id)
				}
			}
		}
	}
}

// checkBudget checks the plan against the spending limits on rent and on paused GPUs.
func (p *Problem) checkBudget(choices []choice, found *faults) {
	rent, paused := 0.0, 0
	for _, c := range choices {
		// A run may last until its time limit, so it counts for at least that. Rent that the owner chose does not
		// count.
		if c.start != none && !c.job.SentToCloud {
			rent += p.rent(c.job, c.pool, max(p.runEnd(c)-c.start, p.ceilSlots(c.job.Limit.Hours())))
		}
		// The pauses of settled jobs have been taken off p.budget already.
		if _, settled := p.settled[c.job.ID]; c.pause != none && !settled {
			paused += c.job.GPUs()
		}
	}
	budget := p.budget
	if budget.Rent != nil && rent > *budget.Rent*(1+rentTolerance) {
		found.add("plan", "it may rent for %.2f, and the budget is %.2f", rent, *budget.Rent)
	}
	if budget.PausedGPUs != nil && paused > *budget.PausedGPUs {
		found.add("plan", "it pauses %d GPUs, and the budget is %d", paused, *budget.PausedGPUs)
	}
}

// capObjection names a cap that the job exceeds all by itself, or returns "".
func (p *Problem) capObjection(job *Job) string {
	for _, name := range job.Caps {
		if !p.capsFor(job)[name].Allows(job.GPUs(), 1) {
			return fmt.Sprintf("the limit %q leaves no room for it", name)
		}
	}
	return ""
}

// capsFor returns the caps that apply to a job: the snapshot's for a settled job, and otherwise what the booked runs
// leave of them.
func (p *Problem) capsFor(job *Job) map[string]Cap {
	if _, settled := p.settled[job.ID]; settled {
		return p.snapshot.Caps
	}
	return p.caps
}
