package model

import (
	"maps"
	"math"
	"slices"
)

// capsBudgetAndAfter checks the caps, the spending limits, and the jobs that each job waits for.
func (v *validator) capsBudgetAndAfter() {
	s := v.snapshot
	atLeastZero := func(where, field string, n *int) {
		if n != nil {
			v.checkRange(where, field, *n, 0, math.MaxInt32)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Caps)) {
		atLeastZero("cap "+name, "gpus", s.Caps[name].GPUs)
		atLeastZero("cap "+name, "jobs", s.Caps[name].Jobs)
	}
	atLeastZero("budget", "paused_gpus", s.Budget.PausedGPUs)
	if s.Budget.Rent != nil {
		v.checkAmount("budget", "rent", *s.Budget.Rent)
	}
	// The ids are gathered only if some job waits for another.
	ids := map[string]bool{}
	if slices.ContainsFunc(s.Jobs, func(job Job) bool { return job.After != nil }) {
		for i := range s.Jobs {
			ids[s.Jobs[i].ID] = true
		}
	}
	for i := range s.Jobs {
		job := &s.Jobs[i]
		v.knownCaps("job "+job.ID, job.Caps)
		for _, id := range job.After {
			switch {
			case !ids[id]:
				v.add("job "+job.ID, "after: unknown job %q; leave out one that has ended", id)
			case id == job.ID:
				v.add("job "+job.ID, "after: it names the job itself")
			case job.Running != nil:
				v.add("job "+job.ID, "after: it is running, so it waits for no job")
			}
		}
	}
}

func (v *validator) knownCaps(where string, names []string) {
	named := map[string]bool{}
	for _, name := range names {
		if _, ok := v.snapshot.Caps[name]; !ok {
			v.add(where, "unknown cap %q%s", name, v.hint(name, maps.Keys(v.snapshot.Caps)))
		} else if named[name] {
			v.add(where, "caps: duplicate %q", name)
		}
		named[name] = true
	}
}
