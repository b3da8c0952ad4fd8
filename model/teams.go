package model

import (
	"maps"
	"slices"
	"time"
)

// Team is a team or a department in the tree of budgets, with its use over the budgets' window. The amounts are in
// GPU-hours. A Team only explains a job's Charge, and changes no plan.
type Team struct {
	// Parent is empty at the top of the tree.
	Parent string  `json:"parent,omitzero"`
	Budget float64 `json:"budget"`
	// Charged is the use that counts against Budget, and Free the use that does not.
	Charged float64 `json:"charged"`
	Free    float64 `json:"free"`
}

// Charge says whether a job is within its team's budget. It is empty where there are no budgets.
type Charge string

// The charges.
const (
	// Charged is work within the budget.
	Charged Charge = "charged"
	// Free is work beyond the budget. Such a job has no deadline, and its minimum runtime does not protect it.
	Free Charge = "free"
)

// ProtectedUntil returns the time before which a running job is not paused: the later of Running.ProtectedUntil and
// the end of its minimum runtime. It may be zero or past. The job must be running.
func (j *Job) ProtectedUntil() time.Time {
	until := j.Running.ProtectedUntil
	if end := j.Running.Since.Add(time.Duration(j.MinRuntime)); j.MinRuntime > 0 && j.Charge != Free && end.After(until) {
		return end
	}
	return until
}

// teams checks the amounts of each team, and that the teams form a tree.
func (v *validator) teams() {
	teams := v.snapshot.Teams
	for _, name := range slices.Sorted(maps.Keys(teams)) {
		where, team := "team "+name, teams[name]
		v.checkAmount(where, "budget", team.Budget)
		v.checkAmount(where, "charged", team.Charged)
		v.checkAmount(where, "free", team.Free)
		if _, ok := teams[team.Parent]; !ok && team.Parent != "" {
			v.add(where, "unknown parent %q%s", team.Parent, v.hint(team.Parent, maps.Keys(teams)))
		}
		// Walk up the tree. The count of steps ends the walk in a circle that this team is not part of.
		for above, steps := team.Parent, 0; above != "" && steps < len(teams); above, steps = teams[above].Parent, steps+1 {
			if above == name {
				v.add(where, "it is among its own parents")
				break
			}
		}
	}
}

// chargeAndMinRuntime checks a job's charge and minimum runtime.
func (v *validator) chargeAndMinRuntime(where string, job *Job) {
	v.checkDuration(where, "min_runtime", job.MinRuntime)
	if time.Duration(job.MinRuntime)%time.Second != 0 {
		v.add(where, "min_runtime is %s; it must be in whole seconds", job.MinRuntime)
	}
	if job.Running != nil && job.MinRuntime > 0 && job.Running.Since.IsZero() {
		v.add(where, "running.since is missing, and min_runtime counts from it")
	}
	switch {
	case job.Charge != "" && job.Charge != Charged && job.Charge != Free:
		v.add(where, "charge is %q; write %q or %q", job.Charge, Charged, Free)
	case job.Charge == Free && !job.Deadline.IsZero():
		v.add(where, "it is beyond its budget, where a deadline buys nothing; leave out deadline or charge")
	}
}
