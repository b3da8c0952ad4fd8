package slurm

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
)

// errSwitchLost returns the error for a dead-man switch that sbatch accepted, and that is not in the queue.
func errSwitchLost(id string) error {
	return fmt.Errorf("job %s was submitted, but squeue does not show it; make sure that all of Slurm's tools run as one user, who is an operator",
		id)
}

// switchCommand returns the call of sbatch that submits a dead-man switch, which on Slurm is a small job. begin is
// the job's start time, in sbatch's form.
func (w *Writer) switchCommand(ctx context.Context, t *tools, begin string) ([]string, error) {
	nice := switchNice
	if t.settings["PriorityType"] == "priority/basic" {
		nice = basicSwitchNice
	}
	command := []string{
		"sbatch", "--parsable", "--job-name=" + switchName, "--begin=" + begin, "--ntasks=1", "--mem=100M",
		"--time=" + strconv.Itoa(policy.SwitchMinutes), "--nice=" + nice, "--chdir=/", "--output=/dev/null",
	}
	// A federation would offer the job to all its clusters, so the command names this one. If t.Cluster is set, every
	// command names it already. A cluster without accounting is in no federation.
	if t.Cluster == "" && t.hasAccounting() {
		federation, err := t.run(ctx, "scontrol", "show", "federation")
		if err != nil {
			return nil, err
		}
		if strings.Contains(string(federation), "Sibling:") {
			command = append(command, "--clusters="+t.clusterName())
		}
	}
	return append(command, w.options.SwitchOptions...), nil
}

// submitSwitch submits a switch with the script, which starts at the time at; begin is that time in sbatch's form. It
// leaves the new switch in the queue only if it can be found there, and would preempt no job. A switch that cannot be
// found may exist all the same, so lostUntil then bars another one until its start time.
func (w *Writer) submitSwitch(
	ctx context.Context, t *tools, rules *policy.Policy, script, begin string, at time.Time,
) error {
	command, err := w.switchCommand(ctx, t, begin)
	if err != nil {
		return err
	}
	if rules.Preempts() {
		command = append(command, "--hold") // The switch must not start before its QOS and partition are known.
	}
	output, err := t.runWithInput(ctx, script, command...)
	if err != nil {
		return fmt.Errorf("%w; Dayahead's user must be able to submit a job of one CPU, perhaps with a partition or an account named",
			err)
	}
	id, _, _ := strings.Cut(strings.TrimSpace(string(output)), ";")
	if !lever.IDPattern.MatchString(id) {
		w.switches.lostUntil = at
		return fmt.Errorf("sbatch answered %.80q, which is no job id", output)
	}
	w.switches.id = id
	job, err := t.job(ctx, id)
	switch {
	case err != nil:
	case job == nil:
		w.switches.lostUntil = at
		err = errSwitchLost(id)
	case rules.Preempts():
		w.switches.owner = job.User
		err = releaseHarmless(ctx, t, rules, job)
	default:
		w.switches.owner = job.User
	}
	if err != nil {
		return errors.Join(err, cancelJobs(ctx, t, id))
	}
	return nil
}

// releaseHarmless releases a held switch. If the switch could preempt a job, it first gets a QOS or a partition in
// which it cannot. Slurm lets an operator give a job any QOS, but only after the submission.
func releaseHarmless(ctx context.Context, t *tools, rules *policy.Policy, job *record.Job) error {
	var refused error
	for _, setting := range rules.HarmlessSettings(job) {
		if !rules.MayPreempt(job) {
			break
		}
		_, refused = t.run(ctx, "scontrol", "update", "job="+job.ID, setting)
		updated, err := t.job(ctx, job.ID)
		if err != nil || updated == nil {
			return errors.Join(errSwitchLost(job.ID), err)
		}
		job = updated
	}
	if rules.MayPreempt(job) && !rules.AcceptPreemptions {
		return errors.Join(errors.New("it could preempt a job; name a QOS or a partition that preempts nothing under switch_options"), refused)
	}
	_, err := t.run(ctx, "scontrol", "release", job.ID)
	return err
}

// stillHarmless reports whether the waiting switch would preempt no job under the cluster's present rules, or the
// site accepts that it might.
func (w *Writer) stillHarmless(ctx context.Context, t *tools, rules *policy.Policy) bool {
	if !rules.Preempts() || rules.AcceptPreemptions {
		return true
	}
	job, err := t.job(ctx, w.switches.id)
	return err == nil && job != nil && !rules.MayPreempt(job)
}
