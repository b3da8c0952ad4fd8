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
	return []model.Checkup{{
		Name:    "steering",
		Verdict: model.HealthOK,
		Detail:  "the tools lead to " + t.clusterName(),
	}, w.checkSwitch(ctx, t)}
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
	if err != nil || !rules.Preempts() {
		return ""
	}
	// The empty record stands for a switch that has not been submitted yet. Each setting is a QOS or a partition in
	// which it would preempt nobody, the best first.
	if settings := rules.HarmlessSettings(&record.Job{}); settings != nil {
		return "; if it could preempt a job as submitted, it is given " + settings[0]
	}
	return "; it could preempt a job"
}
