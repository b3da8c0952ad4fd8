package slurm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/model"
)

// confirm reads a change back until Slurm shows it, for a few seconds.
func (w *Writer) confirm(ctx context.Context, t *tools, job lever.Job, c model.Change) error {
	return retry(ctx, func() error { return w.readBack(ctx, t, job, c) })
}

// readBack fails unless Slurm shows the change's new value, or the job has ended. After a change of start time, it
// also resets the time from which the job gains age, if that was left in the future.
func (w *Writer) readBack(ctx context.Context, t *tools, job lever.Job, c model.Change) error {
	v, err := w.readView(ctx, t, job, lever.ActionOfField[c.Field])
	if err != nil {
		return err
	}
	if c.Field == lever.Placement && (v.Phase == model.PhaseWaiting || v.AtOtherCluster) {
		if err := checkArrived(ctx, t, v, c); err != nil {
			return err
		}
	}
	switch {
	// An ended job has nothing left to compare. A reservation and the headroom do not depend on a job.
	case v.Gone() && c.Field != lever.ReservationWindow && c.Field != lever.Headroom:
	case !v.AgreesWith(c.Field, c.New):
		//nolint:staticcheck // Slurm is a name.
		return fmt.Errorf("Slurm took the write, but shows %q and not %q", v.Value(c.Field), c.New)
	// Slurm takes a placement that no node meets, and then holds the job.
	case c.Field == lever.Placement && v.Phase == model.PhaseWaiting && v.Record.Reason == "BadConstraints" &&
		v.Record.Held:
		return errors.New("no node there can run it")
	case c.Field == lever.StartTime && v.Record.Accrued.After(v.Now) && v.Record.Accrued.After(v.Record.Eligible):
		// Accrued is from when the job gains priority by age. A start time that was set before the job had any age
		// also set Accrued, which stays in the future when the start time is brought forward.
		_, err = t.run(ctx, lever.UpdateCommand(job, "ResetAccrueTime")...)
		if err != nil && strings.Contains(err.Error(), "no longer pending") {
			return nil // The job has started since, and needs no age.
		}
	}
	return err
}

// retry calls check until it succeeds, for a few seconds, since a federation passes writes on with a delay. It
// returns the last error.
func retry(ctx context.Context, check func() error) error {
	for wait := firstRetryWait; ; wait *= 2 {
		err := check()
		if err == nil || wait > maxRetryWait {
			return err
		}
		if errWait := sleep(ctx, wait); errWait != nil {
			return errors.Join(err, errWait)
		}
	}
}

// sleep waits for d, or until the context ends, and returns the context's error.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
