package slurm

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

const switchName = "dayahead-switch"

// isSwitch goes by GPUs too, so that no job hides its own behind the name.
func isSwitch(job record.Job) bool {
	return job.Name == switchName && !strings.Contains(job.Total+job.PerJob+job.PerNode+job.PerSocket+job.PerTask+job.Allocated, "gpu")
}

// armedSwitch is the only switch in the queue. The zero value says that there is none.
type armedSwitch struct{ id, digest string }

// Arm has Slurm take back the changes at a time, by a small job, unless Arm is called again before.
// Call it before writing, with what will be in force. It also guards what [Writer.Recall] was last
// told, as that holds until the writes are made. With neither, it removes the job.
func (w *Writer) Arm(ctx context.Context, inForce []model.Change, at time.Time) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.arm(ctx, slices.Concat(inForce, w.recall.Load().changes), at); err != nil {
		w.armed = nil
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
	next, begin := armedSwitch{}, fmt.Sprintf("uts%d", max(at.Unix(), time.Now().Unix()))
	if script != "" {
		next.digest = fmt.Sprintf("%.12x", sha256.Sum256([]byte(script)))
	}
	// Another replica may have submitted one since, even after it was deposed.
	listed, err := t.run(ctx, t.local("squeue", "--me", "--name="+switchName, "--all", "--noheader", "--format=%i")...)
	if err != nil {
		return err
	}
	old := slices.DeleteFunc(strings.Fields(string(listed)), func(word string) bool { return !lever.ID.MatchString(word) })
	if w.armed != nil && w.armed.digest == next.digest && slices.Equal(old, []string{w.armed.id}) {
		// This fails if the job has just begun, and then another is needed.
		if _, err := t.run(ctx, "scontrol", "update", "job="+w.armed.id, "StartTime="+begin); err == nil {
			return nil
		}
	}
	// The new one is in the queue before the old ones go.
	if script != "" {
		if next.id, err = w.submitSwitch(ctx, t, script, begin); err != nil {
			return err
		}
	}
	if len(old) > 0 {
		if _, err := t.run(ctx, append([]string{"scancel", "--quiet"}, old...)...); err != nil {
			return err
		}
	}
	w.armed = &next
	return nil
}

func (w *Writer) switchCommand(ctx context.Context, t *tools, begin string) ([]string, error) {
	command := []string{
		"sbatch", "--parsable", "--job-name=" + switchName, "--begin=" + begin, "--ntasks=1", "--mem=100M", "--time=10",
		"--nice=-1000000000", "--chdir=/", "--output=/dev/null",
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

func (w *Writer) submitSwitch(ctx context.Context, t *tools, script, begin string) (id string, err error) {
	command, err := w.switchCommand(ctx, t, begin)
	if err != nil {
		return "", err
	}
	output, err := t.feed(ctx, script, command...)
	if err != nil {
		return "", fmt.Errorf("%w; Dayahead's user must be able to submit a job of one CPU, perhaps with a partition or an account named", err)
	}
	if id, _, _ = strings.Cut(strings.TrimSpace(string(output)), ";"); !lever.ID.MatchString(id) {
		return "", fmt.Errorf("sbatch answered %.80q, which is no job id", output)
	}
	return id, nil
}
