package slurm

import (
	"context"
	"strings"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// Check looks at what steering needs beyond reading: the tools, and the right to submit the dead-man switch, which on
// Slurm is a small job. That job has a negative nice, which only an operator may set. So the check also shows that
// Dayahead's user may use the levers. Nothing is submitted.
func (w *Writer) Check(ctx context.Context) []model.Checkup {
	const remedy = "run Dayahead on a login node, or name the folder of Slurm's tools with bin_dir"
	t, err := w.connect(ctx)
	for _, tool := range []string{"squeue", "sprio", "scancel", "sbatch"} {
		if err == nil {
			_, err = t.run(ctx, tool, "--version")
		}
	}
	if err != nil {
		return []model.Checkup{{Name: "steering", Verdict: model.HealthFailed, Detail: err.Error(), Remedy: remedy}}
	}
	return append([]model.Checkup{{
		Name:    "steering",
		Verdict: model.HealthOK,
		Detail:  "the tools lead to " + t.clusterName(),
	}, w.checkSwitch(ctx, t)}, checkSideEffects(t)...)
}

// checkSideEffects names the settings of Slurm that slow steering down, or add to what it does.
func checkSideEffects(t *tools) (checks []model.Checkup) {
	if strings.Contains(strings.ToLower(t.settings["SlurmctldParameters"]), "rl_enable") {
		checks = append(checks, model.Checkup{
			Name:    "rate limit",
			Verdict: model.HealthWarning,
			Detail:  "under rl_enable, Slurm slows the calls of all users but root and SlurmUser; at its default rate an action takes about 5 s",
			Remedy:  "raise rl_bucket_size and rl_refill_rate in SlurmctldParameters, or lower calls_per_cycle",
		})
	}
	if scripts := strings.Fields(t.settings["ResvProlog"] + " " + t.settings["ResvEpilog"]); len(scripts) > 0 {
		checks = append(checks, model.Checkup{
			Name:    "reservation scripts",
			Verdict: model.HealthWarning,
			Detail:  "Slurm runs " + strings.Join(scripts, " and ") + " for each of Dayahead's reservations too, however short",
			Remedy:  `have the scripts skip reservations whose name begins with "dayahead_"`,
		})
	}
	if plugin := t.siteFactorPlugin(); plugin != "" {
		checks = append(checks, model.Checkup{
			Name:    "site factor",
			Verdict: model.HealthOK,
			Detail:  plugin + " sets it, so jobs are boosted by nice",
		})
	}
	return checks
}

// checkSwitch asks sbatch whether it would accept the dead-man switch.
func (w *Writer) checkSwitch(ctx context.Context, t *tools) model.Checkup {
	command, err := w.switchCommand(ctx, t, "now+1hour")
	if err == nil {
		_, err = t.runWithInput(ctx, "#!/bin/sh\n", append(command, "--test-only")...)
	}
	c := model.Checkup{
		Name:    "dead-man switch",
		Verdict: model.HealthOK,
		Detail:  "Dayahead's user is an operator, and may submit it",
	}
	if err == nil {
		c.Detail += w.describeSwitchRisk(ctx)
		return c
	}
	c.Verdict = model.HealthFailed
	c.Detail = err.Error()
	c.Remedy = "Dayahead's user must be able to submit a job of one CPU; name a partition or an account under switch_options"
	if strings.Contains(strings.ToLower(c.Detail), "invalid --nice") {
		c.Remedy = `make Dayahead's user an operator: "sacctmgr modify user NAME set adminlevel=operator"`
	}
	return c
}

// describeSwitchRisk returns a clause on what keeps the dead-man switch from preempting a job, or that nothing does. It returns "" for a
// cluster on which no job preempts.
func (w *Writer) describeSwitchRisk(ctx context.Context) string {
	rules, err := w.reader.policy(ctx)
	if err != nil {
		return "; whether it could preempt a job is unknown: " + err.Error()
	}
	if !rules.Preempts() {
		return ""
	}
	// The empty record stands for a switch that has not been submitted yet. Each setting is a QOS or a partition in
	// which it would preempt nobody, the best first.
	if settings := rules.HarmlessSettings(&record.Job{}); settings != nil {
		return "; if it could preempt a job as submitted, it is given " + settings[0]
	}
	return "; it could preempt a job"
}
