package slurm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// switchNice puts the switch first in the queue. Only an operator may give a job such a nice, so it also tells
// a switch from a user's job of the same name.
const switchName, switchNice = "dayahead-switch", "-1000000000"

// isSwitch goes by GPUs too, so that no job hides its own behind the name.
func isSwitch(job record.Job) bool {
	return job.Name == switchName && !strings.Contains(job.Total+job.PerJob+job.PerNode+job.PerSocket+job.PerTask+job.Allocated, "gpu")
}

// switches is what a writer knows of the dead-man switches that it has submitted.
type switches struct {
	// id is that of the last one, and digest that of its script. The digest is empty unless that switch is known to be in order.
	id, digest string
	// owner is the user whom Slurm takes them to be from. Behind a wrapper that need not be the user who runs squeue.
	owner string
	// lostUntil is when a switch runs that was submitted and then not seen in the queue. Until then no other is submitted.
	lostUntil time.Time
}

// Arm has Slurm take back the changes at a time, by a small job, unless Arm is called again before.
// Call it before writing, with what will be in force. It also guards what [Writer.Recall] was last
// told, as that holds until the writes are made. With neither, it removes the job.
func (w *Writer) Arm(ctx context.Context, inForce []model.Change, at time.Time) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.arm(ctx, slices.Concat(inForce, w.recall.Load().changes), at); err != nil {
		w.switches.digest = ""
		return fmt.Errorf("dead-man switch: %w", err)
	}
	return nil
}

func (w *Writer) arm(ctx context.Context, changes []model.Change, at time.Time) error {
	t, err := w.connect(ctx)
	if err != nil {
		return err
	}
	script, err := lever.UndoScript(changes, t.name(), t.BinDir)
	if err != nil {
		return err
	}
	// Another replica may have submitted one since, even after it was deposed.
	old, err := w.listSwitches(ctx, t)
	if err != nil {
		return err
	}
	if script == "" {
		w.switches.digest = ""
		return cancelJobs(ctx, t, old...)
	}
	begin := fmt.Sprintf("uts%d", max(at.Unix(), time.Now().Unix()))
	rules, err := w.reader.policy(ctx)
	if err != nil {
		return err
	}
	// Under doubt a new switch could preempt a job. Changes are then only taken back, so the old one covers all that is left.
	if rules.Doubt != nil {
		return postponeJobs(ctx, t, begin, old...)
	}
	digest := fmt.Sprintf("%.12x", sha256.Sum256([]byte(script)))
	if w.switches.digest == digest && slices.Equal(old, []string{w.switches.id}) && w.stillHarmless(ctx, t, rules) {
		// This fails if the job has just begun, and then another is needed.
		if postponeJobs(ctx, t, begin, w.switches.id) == nil {
			return nil
		}
	}
	if err := w.makeRoom(ctx, t, old); err != nil {
		return err
	}
	// The new one is in the queue before the old ones go.
	if err := w.submitSwitch(ctx, t, rules, script, begin, at); err != nil {
		return err
	}
	w.switches.digest = digest
	return cancelJobs(ctx, t, old...)
}

// listSwitches returns the ids of the switches that wait or run, whoever submitted them, oldest first.
func (w *Writer) listSwitches(ctx context.Context, t *tools) (ids []string, err error) {
	list := func(options ...string) (string, error) {
		command := append([]string{"squeue", "--name=" + switchName, "--all", "--noheader", "--sort=i", "--format=%i %u %y"}, options...)
		output, err := t.run(ctx, t.local(command...)...)
		return string(output), err
	}
	all, err := list()
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(all) {
		row := strings.Fields(line)
		if len(row) != 3 || !lever.IDPattern.MatchString(row[0]) {
			continue
		}
		ours := row[2] == switchNice || row[1] == w.switches.owner
		if !ours { // switch_options may have given it another nice.
			mine, err := list("--me")
			if err != nil {
				return nil, err
			}
			ours = slices.Contains(slices.Collect(strings.Lines(mine)), line)
		}
		if ours {
			ids = append(ids, row[0])
		}
	}
	return ids, nil
}

func postponeJobs(ctx context.Context, t *tools, begin string, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := t.run(ctx, "scontrol", "update", "job="+strings.Join(ids, ","), "StartTime="+begin)
	return err
}

func cancelJobs(ctx context.Context, t *tools, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := t.run(ctx, append([]string{"scancel", "--quiet"}, ids...)...)
	return err
}

// makeRoom fails if another switch would add to a pile: old ones cannot be cancelled, or one cannot be found.
func (w *Writer) makeRoom(ctx context.Context, t *tools, old []string) error {
	const most = 3
	if time.Now().Before(w.switches.lostUntil) {
		return errSwitchLost(w.switches.id)
	}
	if len(old) < most {
		return nil
	}
	// The last two stay until the new one is there, since the very last may never have been released.
	errCancel := cancelJobs(ctx, t, old[:len(old)-most+1]...)
	left, err := w.listSwitches(ctx, t)
	if err == nil && len(left) >= most {
		err = errors.Join(fmt.Errorf("jobs %s are earlier switches that Dayahead's user cannot cancel, so no more are submitted", strings.Join(left, ", ")), errCancel)
	}
	return err
}

func errSwitchLost(id string) error {
	return fmt.Errorf("job %s was submitted, but squeue does not show it; make sure that all of Slurm's tools run as one user, who is an operator", id)
}

func (w *Writer) switchCommand(ctx context.Context, t *tools, begin string) ([]string, error) {
	command := []string{
		"sbatch", "--parsable", "--job-name=" + switchName, "--begin=" + begin, "--ntasks=1", "--mem=100M",
		"--time=" + strconv.Itoa(policy.SwitchMinutes), "--nice=" + switchNice, "--chdir=/", "--output=/dev/null",
	}
	// A federation would offer the job to all its clusters.
	if t.Cluster == "" && t.keepsAccounts() {
		federation, err := t.run(ctx, "scontrol", "show", "federation")
		if err != nil {
			return nil, err
		}
		if strings.Contains(string(federation), "Sibling:") {
			command = append(command, "--clusters="+t.name())
		}
	}
	return append(command, w.options.SwitchOptions...), nil
}

// submitSwitch leaves the new switch in the queue only if it can be found there, and would preempt no job.
func (w *Writer) submitSwitch(ctx context.Context, t *tools, rules *policy.Policy, script, begin string, at time.Time) error {
	command, err := w.switchCommand(ctx, t, begin)
	if err != nil {
		return err
	}
	if rules.Preempts() {
		command = append(command, "--hold") // It must not start before its QOS and partition are known.
	}
	output, err := t.feed(ctx, script, command...)
	if err != nil {
		return fmt.Errorf("%w; Dayahead's user must be able to submit a job of one CPU, perhaps with a partition or an account named", err)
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
		w.switches.lostUntil, err = at, errSwitchLost(id)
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

// releaseHarmless gives a held switch a QOS or a partition in which it preempts nobody, unless it has one, and releases it.
// Slurm lets an operator give a job any QOS, though not when submitting it.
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

// stillHarmless reports whether the waiting switch may stay under the cluster's present rules.
func (w *Writer) stillHarmless(ctx context.Context, t *tools, rules *policy.Policy) bool {
	if !rules.Preempts() || rules.AcceptPreemptions {
		return true
	}
	job, err := t.job(ctx, w.switches.id)
	return err == nil && job != nil && !rules.MayPreempt(job)
}
