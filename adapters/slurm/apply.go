package slurm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/model"
)

// Apply makes a change if its field still has the old value, and reads it back. Otherwise the error is
// [model.ErrChanged], or [model.ErrGone] if the job or its reservation no longer exists.
func (w *Writer) Apply(ctx context.Context, c model.Change) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	// To unbind an ended job is no error, since the next change must still delete its reservation.
	unbinds := c.Field == lever.ReservationBinding && c.New == ""
	t, v, err := w.viewForChange(ctx, c)
	if unbinds && errors.Is(err, model.ErrGone) {
		return nil
	}
	if err != nil {
		return err
	}
	switch err := w.apply(ctx, t, v, c); {
	case unbinds && saysJobHasEnded(err):
		return nil
	case saysJobHasEnded(err):
		return fmt.Errorf("job %s: it has just ended: %w", v.ID, model.ErrGone)
	case err != nil:
		return fmt.Errorf("job %s: %s: %w", v.ID, c.Field, err)
	}
	if c.Field == lever.Signal || c.Field == lever.SiteFactor {
		// Slurm may not show these two writes, so the writer remembers them for a while.
		maps.DeleteFunc(w.hiddenWrites, func(_ fieldKey, old hiddenWrite) bool {
			return time.Since(old.at) > hiddenWriteMaxAge
		})
		w.hiddenWrites[fieldKey{c.Object, c.Field}] = hiddenWrite{c, time.Now()}
	}
	return nil
}

// saysJobHasEnded reports whether Slurm refused an update because the job ended after it was read. To read it again would
// not tell: until its nodes are cleaned up, it shows as COMPLETING, just as a job does that will wait again.
func saysJobHasEnded(err error) bool {
	return err != nil && strings.Contains(err.Error(), "Job has already finished")
}

// Current returns the present value of a change's field. If that is the change's old or new value, it is spelt
// exactly as in the change. The error is [model.ErrGone] if the job has ended. A reservation can outlast its job, so
// its value is returned even then.
func (w *Writer) Current(ctx context.Context, c model.Change) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// By a wrong clock, a reservation or a hold would seem to have run out.
	if err := w.checkClock(ctx); err != nil {
		return "", err
	}
	_, v, err := w.viewForChange(ctx, c)
	last, written := w.hiddenWrites[fieldKey{c.Object, c.Field}]
	switch {
	case err != nil:
		return "", err
	// A signal's old value names the run that is to get it. The signal counts as sent if that run is over, or if this
	// writer sent it.
	case c.Field == lever.Signal && (v.Value(c.Field) != c.Old || w.alreadySignalled(v)):
		return c.New, nil
	// Slurm does not show the site factor now, so the last one that this writer set counts.
	case c.Field == lever.SiteFactor && v.SiteFactor == "" && written:
		return last.New, nil
	}
	return v.LikeliestValue(c), nil
}

// alreadySignalled reports whether this writer has sent the job's present run the signal that pauses it. Slurm cannot
// tell, since the job shows as running while it writes its checkpoint.
func (w *Writer) alreadySignalled(v *lever.View) bool {
	last, ok := w.hiddenWrites[fieldKey{v.String(), lever.Signal}]
	return ok && last.Old == v.Value(lever.Signal) && time.Since(last.at) < hiddenWriteMaxAge
}

// viewForChange checks a change, and returns Slurm's tools and the view of the change's job, which is what Slurm now
// shows of it. It fails with [model.ErrGone] if the job has ended, with two exceptions. The headroom belongs to no
// job. And a change to an ended job's reservation is allowed if it deletes the reservation, or the reservation still
// exists.
func (w *Writer) viewForChange(ctx context.Context, c model.Change) (*tools, *lever.View, error) {
	job, err := lever.CheckChange(c)
	if err != nil {
		return nil, nil, err
	}
	t, err := w.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	if job.Cluster != t.clusterName() {
		return nil, nil, fmt.Errorf("job %s is of cluster %s, and this is %s", job.ID, job.Cluster, t.clusterName())
	}
	v, err := w.readView(ctx, t, job, lever.ActionOfField[c.Field])
	if err == nil && v.Gone() && c.Field != lever.Headroom &&
		(c.Field != lever.ReservationWindow || c.New != "" && v.Value(c.Field) == "") {
		err = v.CheckSteerable() // For a job that is gone, this is model.ErrGone.
	}
	if err != nil {
		return nil, nil, fmt.Errorf("job %s: %w", job.ID, err)
	}
	return t, v, nil
}

// apply checks that the change can still be made, runs its commands, and reads it back.
func (w *Writer) apply(ctx context.Context, t *tools, v *lever.View, c model.Change) error {
	switch {
	case v.ReservationGone(c):
		return fmt.Errorf("reservation %s: %w", v.ReservationName(), model.ErrGone)
	case !v.AgreesWith(c.Field, c.Old):
		return fmt.Errorf("it is %q and no longer %q: %w", v.Value(c.Field), c.Old, model.ErrChanged)
	case c.Field == lever.Headroom:
		return w.applyHeadroom(ctx, t, v, c)
	case !v.Accepts(c):
		return lever.ErrStarted
	case c.Field == lever.Signal:
		return w.sendSignal(ctx, t, v, c)
	}
	if lever.Command(v.Job, c, v.Now) == nil || !v.NeedsCommand(c) {
		return nil
	}
	// A job fails if it starts again within a second of its requeue, so wait until the requeue is requeueSettleTime
	// old. Slurm shows the time of the requeue as the submission.
	if c.Field == lever.StartTime && v.Record.Restarts > 0 {
		if err := sleep(ctx, min(requeueSettleTime, v.Record.Submitted.Add(requeueSettleTime).Sub(v.Now))); err != nil {
			return err
		}
	}
	// Slurm does not delete a reservation that a job is bound to, so the job is unbound first.
	if c.Field == lever.ReservationWindow && c.Old != "" && !v.Gone() && v.Record.Reservation == v.ReservationName() {
		if _, err := t.run(ctx, lever.UpdateCommand(v.Job, "Reservation=")...); err != nil && !saysJobHasEnded(err) {
			return err
		}
	}
	if c.Field == lever.Placement {
		return w.applyPlacement(ctx, t, v, c)
	}
	if err := runChange(ctx, t, v, c); err != nil {
		return err
	}
	return w.confirm(ctx, t, v.Job, c)
}

// runChange runs the commands of a change, behind a fence if it needs one. A fence is a short reservation that keeps
// other jobs off the nodes while their reservation is deleted or replaced. Errors of the fence are ignored: the
// change is made without one, and a fence that is not deleted ends by itself.
func runChange(ctx context.Context, t *tools, v *lever.View, c model.Change) error {
	if fence := v.FenceCommand(c); fence != nil {
		_, _ = t.run(ctx, fence...)
	}
	for _, command := range v.UnfenceCommands(c) {
		_, _ = t.run(ctx, command...)
	}
	for _, command := range lever.Commands(v.Job, c, v.Now) {
		if _, err := t.run(ctx, command...); err != nil {
			return err
		}
	}
	return nil
}

// sendSignal pauses a job. It first reads the job's checkpoint tag again, since the owner may have withdrawn it.
func (w *Writer) sendSignal(ctx context.Context, t *tools, v *lever.View, c model.Change) error {
	// again is the change that a pause would be now, or empty if the job is already stopping.
	again, err := v.Pause()
	if err != nil {
		return err
	}
	if w.alreadySignalled(v) || len(again) == 0 || again[0].New != c.New {
		return fmt.Errorf("it has had its signal, or names another: %w", model.ErrChanged)
	}
	_, err = t.run(ctx, lever.Command(v.Job, c, v.Now)...)
	return err
}
