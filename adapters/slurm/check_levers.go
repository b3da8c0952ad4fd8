package slurm

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// checkLevers says, for each lever, whether it would work on the cluster, and what rules it out.
func checkLevers(rules *policy.Policy) []model.Checkup {
	if rules.Settings == nil {
		return []model.Checkup{{
			Name:    "levers",
			Verdict: model.HealthOK,
			Detail:  "not known, since slurmrestd does not tell Slurm's settings",
			Remedy:  "run dayahead init and dayahead doctor once where Slurm's tools are on PATH",
		}}
	}
	// Doubt names a setting that Dayahead does not know or could not read.
	if doubt := rules.Doubt; doubt != nil {
		return []model.Checkup{{
			Name:    "levers",
			Verdict: model.HealthWarning,
			Detail:  "all off: " + doubt.Why,
			Remedy:  doubt.Remedy,
		}}
	}
	var checks []model.Checkup
	for _, kind := range policy.Levers {
		checks = append(checks, checkLever(rules, kind))
	}
	return checks
}

// checkLever asks the policy about one lever for a sample job of each QOS or partition. It reports a line for each
// reason that turns the lever off, with where that reason holds.
func checkLever(rules *policy.Policy, kind model.ActionKind) model.Checkup {
	noun, samples := rules.SampleJobs() // noun is "QOS" or "partition", and the samples are by name.
	var refusals []policy.Refusal
	refused := map[policy.Refusal][]string{} // The names of the samples, for each of the refusals.
	refusedSamples := 0
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		r := rules.Refuse(kind, samples[name])
		if r == nil {
			continue
		}
		if refused[*r] == nil {
			refusals = append(refusals, *r)
		}
		refused[*r] = append(refused[*r], name)
		refusedSamples++
	}
	var lines, remedies []string
	for _, r := range refusals {
		where := noun + " " + strings.Join(refused[r], ", ")
		switch {
		case len(refused[r]) == len(samples):
			lines = append(lines, "off: "+r.Why)
		case refusedSamples < len(samples) && lines == nil:
			lines = append(lines, fmt.Sprintf("works, except in %s: %s", where, r.Why))
		default:
			lines = append(lines, fmt.Sprintf("off in %s: %s", where, r.Why))
		}
		if r.Remedy != "" && !slices.Contains(remedies, r.Remedy) {
			remedies = append(remedies, r.Remedy)
		}
	}
	if lines == nil {
		lines = []string{"works"}
	}
	if refusedSamples < len(samples) && rules.Preempts() && !rules.AcceptPreemptions &&
		(kind == model.ActionPriority || kind == model.ActionPause) {
		lines = append(lines, "not used on a job that could preempt one that is running")
	}
	if refusedSamples < len(samples) && kind == model.ActionPause && !anyMayPass(rules, samples) {
		lines = append(lines, "only for drains and maintenance, since the freed nodes could not be handed to another job")
	}
	return model.Checkup{
		Name:    "lever " + string(kind),
		Verdict: model.HealthOK,
		Detail:  strings.Join(lines, "\n"),
		Remedy:  strings.Join(remedies, "; "),
	}
}

// anyMayPass reports whether Dayahead may help some job past others, by a boost or by a reservation.
func anyMayPass(rules *policy.Policy, samples map[string]*record.Job) bool {
	for _, job := range samples {
		if rules.Refuse(model.ActionPriority, job) == nil || rules.Refuse(model.ActionReservation, job) == nil {
			return true
		}
	}
	return false
}
