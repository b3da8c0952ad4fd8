package slurm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// The dead-man switch is a small Slurm job whose script takes back Dayahead's writes. It waits with a start
// time in the future, which Dayahead keeps postponing. If Dayahead stops, the job starts, and the cluster is as
// it was.
const (
	// switchName is the job's name.
	switchName = "dayahead-switch"
	// switchNice puts the switch first in the queue. Only an operator may give a job a negative nice, so it also
	// tells a switch from a user's job of the same name.
	switchNice = "-1000000000"
	// basicSwitchNice takes its place under priority/basic. There priorities count down from 65,536 below the highest
	// number, and one that is raised above that number wraps round to a low one.
	basicSwitchNice = "-65000"
)

// isSwitch reports whether a job is a dead-man switch, which the state leaves out. A job with GPUs never counts as
// one, so that no user can hide GPUs behind the name.
func isSwitch(job record.Job) bool {
	resources := job.Total + job.PerJob + job.PerNode + job.PerSocket + job.PerTask + job.Allocated
	return job.Name == switchName && !strings.Contains(resources, "gpu")
}

// switchState is what a writer knows of the dead-man switches that it has submitted.
type switchState struct {
	// id is the job id of the last switch that was submitted.
	id string
	// digest is a hash of that switch's script. It is empty unless the switch is known to be in the queue and in
	// order.
	digest string
	// owner is the user that Slurm shows for the switches. It may differ from the user who runs squeue, if a wrapper
	// runs sbatch as someone else.
	owner string
	// lostUntil is the start time of a switch that was submitted and then not seen in the queue. Until then no
	// other is submitted.
	lostUntil time.Time
}

// Arm has Slurm take back the changes at the time at, by a small job, unless Arm is called again before then. Call it
// before writing, with the changes that will be in force. It also covers the changes that [Writer.Recall] was last
// told, since those stay in force until the writes are made. With no changes of either kind, it removes the job.
func (w *Writer) Arm(ctx context.Context, inForce []model.Change, at time.Time) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.arm(ctx, slices.Concat(inForce, w.inForce.Load().changes), at); err != nil {
		w.switches.digest = ""
		return fmt.Errorf("dead-man switch: %w", err)
	}
	return nil
}

// arm leaves exactly one switch in the queue, which takes back the changes at the given time. It postpones the
// present switch if that has the right script, and otherwise replaces it.
func (w *Writer) arm(ctx context.Context, changes []model.Change, at time.Time) error {
	t, err := w.connect(ctx)
	if err != nil {
		return err
	}
	script, err := lever.UndoScript(changes, t.clusterName(), t.BinDir)
	if err != nil {
		return err
	}
	// Ask Slurm each time: another replica of Dayahead may have submitted a switch, even after it lost the lead.
	old, err := w.listSwitches(ctx, t)
	if err != nil {
		return err
	}
	if script == "" {
		w.switches.digest = ""
		return cancelJobs(ctx, t, old...)
	}
	begin := fmt.Sprintf("uts%d", max(at.Unix(), time.Now().Unix())) // "uts" marks seconds since 1970.
	rules, err := w.reader.policy(ctx)
	if err != nil {
		return err
	}
	// If the cluster's rules are not fully known, a new switch could preempt a job. Dayahead then makes no new
	// changes and only takes old ones back, so the old switch covers all that is in force.
	if rules.Doubt != nil {
		return postponeJobs(ctx, t, begin, old...)
	}
	digest := fmt.Sprintf("%.12x", sha256.Sum256([]byte(script)))
	if w.switches.digest == digest && slices.Equal(old, []string{w.switches.id}) && w.stillHarmless(ctx, t, rules) {
		// Postponing fails if the switch has just started, and then a new one is needed.
		if postponeJobs(ctx, t, begin, w.switches.id) == nil {
			return nil
		}
	}
	if err := w.makeRoomForSwitch(ctx, t, old); err != nil {
		return err
	}
	// The new switch is in the queue before the old ones are cancelled.
	if err := w.submitSwitch(ctx, t, rules, script, begin, at); err != nil {
		return err
	}
	w.switches.digest = digest
	return cancelJobs(ctx, t, old...)
}

// listSwitches returns the ids of the switches that wait or run, whoever submitted them, oldest first.
func (w *Writer) listSwitches(ctx context.Context, t *tools) (ids []string, err error) {
	list := func(options ...string) (string, error) {
		command := append([]string{
			"squeue", "--name=" + switchName, "--all", "--noheader", "--sort=i", "--format=%i %u %y",
		}, options...)
		output, err := t.run(ctx, t.thisClusterOnly(command...)...)
		return string(output), err
	}
	all, err := list()
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(all) {
		row := strings.Fields(line) // The id, the user and the nice.
		if len(row) != 3 || !lever.IDPattern.MatchString(row[0]) {
			continue
		}
		ours := row[2] == switchNice || row[2] == basicSwitchNice || row[1] == w.switches.owner
		if !ours { // switch_options may have given a switch another nice.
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

// postponeJobs sets the start time of the jobs to begin, which is in scontrol's form.
func postponeJobs(ctx context.Context, t *tools, begin string, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := t.run(ctx, "scontrol", "update", "job="+strings.Join(ids, ","), "StartTime="+begin)
	return err
}

// cancelJobs cancels the jobs. With no ids it runs nothing.
func cancelJobs(ctx context.Context, t *tools, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := t.run(ctx, append([]string{"scancel", "--quiet"}, ids...)...)
	return err
}

// makeRoomForSwitch cancels old switches until one more may be submitted. To keep switches from piling up, it fails
// if the old ones cannot be cancelled, or if the last one was submitted and then not seen in the queue.
func (w *Writer) makeRoomForSwitch(ctx context.Context, t *tools, old []string) error {
	if time.Now().Before(w.switches.lostUntil) {
		return errSwitchLost(w.switches.id)
	}
	if len(old) < maxSwitches {
		return nil
	}
	// The newest maxSwitches-1 stay until the new switch is there. The very newest alone would not do: a switch may
	// be submitted under a hold, and that one may never have been released.
	errCancel := cancelJobs(ctx, t, old[:len(old)-maxSwitches+1]...)
	left, err := w.listSwitches(ctx, t)
	if err == nil && len(left) >= maxSwitches {
		errPile := fmt.Errorf("jobs %s are earlier switches that Dayahead's user cannot cancel, so no more are submitted",
			strings.Join(left, ", "))
		err = errors.Join(errPile, errCancel)
	}
	return err
}
