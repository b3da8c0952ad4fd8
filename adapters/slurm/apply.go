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

// settle is how long after a requeue a job's start time is left as it is. A job that starts again
// within the same second fails, since its node takes the new credential for the revoked one.
const settle = 3 * time.Second

// Apply makes a change if its field still has the old value, and reads it back. Otherwise the error
// is [model.ErrChanged], or [model.ErrGone] if the job or its reservation is no more.
func (w *Writer) Apply(ctx context.Context, c model.Change) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	t, v, err := w.open(ctx, c)
	if err != nil {
		return err
	}
	if err := w.apply(ctx, t, v, c); err != nil {
		return fmt.Errorf("job %s: %s: %w", v.ID, c.Field, err)
	}
	if c.Field == lever.Signal || c.Field == lever.SiteFactor {
		maps.DeleteFunc(w.unseen, func(_ [2]string, old unseenWrite) bool { return time.Since(old.at) > time.Hour })
		w.unseen[[2]string{c.Object, c.Field}] = unseenWrite{c, time.Now()}
	}
	return nil
}

// Current returns the present value of a change's field, in the change's own words if it is one of
// its two. The error is [model.ErrGone] if the job has ended, unless the field is its reservation.
func (w *Writer) Current(ctx context.Context, c model.Change) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// By a wrong clock, a reservation or a hold would seem to have run out.
	if err := w.checkClock(ctx); err != nil {
		return "", err
	}
	_, v, err := w.open(ctx, c)
	last, written := w.unseen[[2]string{c.Object, c.Field}]
	switch {
	case err != nil:
		return "", err
	case c.Field == lever.Signal && (v.Value(c.Field) != c.Old || w.signalled(v)):
		return c.New, nil
	case c.Field == lever.SiteFactor && v.SiteFactor == "" && written:
		return last.New, nil
	}
	return v.LikeliestValue(c), nil
}

// signalled reports whether the job's present run has had its signal. It shows as running while it checkpoints.
func (w *Writer) signalled(v *lever.View) bool {
	last, ok := w.unseen[[2]string{v.String(), lever.Signal}]
	return ok && last.Old == v.Value(lever.Signal) && time.Since(last.at) < time.Hour
}

// open looks at the job of a change.
func (w *Writer) open(ctx context.Context, c model.Change) (*tools, *lever.View, error) {
	job, err := lever.CheckChange(c)
	if err != nil {
		return nil, nil, err
	}
	t, err := w.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	if job.Cluster != t.name() {
		return nil, nil, fmt.Errorf("job %s is of cluster %s, and this is %s", job.ID, job.Cluster, t.name())
	}
	v, err := w.look(ctx, t, job, lever.ActionOfField[c.Field])
	if err == nil && v.Gone() && c.Field != lever.Headroom && (c.Field != lever.ReservationWindow || c.New != "" && v.Value(c.Field) == "") {
		err = v.CheckSteerable()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("job %s: %w", job.ID, err)
	}
	return t, v, nil
}

func (w *Writer) apply(ctx context.Context, t *tools, v *lever.View, c model.Change) error {
	switch {
	case v.ReservationGone(c):
		return fmt.Errorf("reservation %s: %w", v.ReservationName(), model.ErrGone)
	case !v.MayHave(c.Field, c.Old):
		return fmt.Errorf("it is %q and no longer %q: %w", v.Value(c.Field), c.Old, model.ErrChanged)
	case c.Field == lever.Headroom:
		return w.keep(ctx, t, v, c)
	case !v.Accepts(c):
		return lever.ErrStarted
	case c.Field == lever.Signal:
		return w.signal(ctx, t, v, c)
	}
	if lever.Command(v.Job, c, v.Now) == nil || !v.NeedsCommand(c) {
		return nil
	}
	if c.Field == lever.StartTime && v.Record.Restarts > 0 {
		if err := sleep(ctx, min(settle, v.Record.Submitted.Add(settle).Sub(v.Now))); err != nil {
			return err
		}
	}
	if c.Field == lever.ReservationWindow && c.Old != "" && !v.Gone() && v.Record.Reservation == v.ReservationName() {
		if _, err := t.run(ctx, lever.UpdateCommand(v.Job, "Reservation=")...); err != nil {
			return err
		}
	}
	if c.Field == lever.Placement {
		return w.place(ctx, t, v, c)
	}
	if err := write(ctx, t, v, c); err != nil {
		return err
	}
	return w.confirm(ctx, t, v.Job, c)
}

// write makes a change even if its fence fails. A fence that cannot be deleted ends by itself.
func write(ctx context.Context, t *tools, v *lever.View, c model.Change) error {
	if fence := v.FenceCommand(c); fence != nil {
		_, _ = t.run(ctx, fence...)
	}
	for _, command := range lever.Commands(v.Job, c, v.Now) {
		if _, err := t.run(ctx, command...); err != nil {
			return err
		}
	}
	for _, command := range v.UnfenceCommands(c) {
		_, _ = t.run(ctx, command...)
	}
	return nil
}

// signal asks the job's tag again, since its owner may have withdrawn it.
func (w *Writer) signal(ctx context.Context, t *tools, v *lever.View, c model.Change) error {
	again, err := v.Pause()
	if err != nil {
		return err
	}
	if w.signalled(v) || len(again) == 0 || again[0].New != c.New {
		return fmt.Errorf("it has had its signal, or names another: %w", model.ErrChanged)
	}
	_, err = t.run(ctx, lever.Command(v.Job, c, v.Now)...)
	return err
}

func (w *Writer) confirm(ctx context.Context, t *tools, job lever.Job, c model.Change) error {
	return patiently(ctx, func() error { return w.readBack(ctx, t, job, c) })
}

// patiently tries a check for some seconds, as a federation passes writes on later.
func patiently(ctx context.Context, check func() error) error {
	const first, longest = 100 * time.Millisecond, 4 * time.Second
	for wait := first; ; wait *= 2 {
		err := check()
		if err == nil || wait > longest {
			return err
		}
		if errWait := sleep(ctx, wait); errWait != nil {
			return errors.Join(err, errWait)
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

func (w *Writer) readBack(ctx context.Context, t *tools, job lever.Job, c model.Change) error {
	v, err := w.look(ctx, t, job, lever.ActionOfField[c.Field])
	if err != nil {
		return err
	}
	if c.Field == lever.Placement && (v.Phase == model.PhaseWaiting || v.AtOtherCluster) {
		if err := arrived(ctx, t, v, c); err != nil {
			return err
		}
	}
	switch {
	case v.Gone() && c.Field != lever.ReservationWindow && c.Field != lever.Headroom:
	case !v.MayHave(c.Field, c.New):
		return fmt.Errorf("Slurm took the write, but shows %q and not %q", v.Value(c.Field), c.New) //nolint:staticcheck // Slurm is a name.
	case c.Field == lever.Placement && v.Phase == model.PhaseWaiting && v.Record.Reason == "BadConstraints" && v.Record.Held:
		return errors.New("no node there can run it")
	case c.Field == lever.StartTime && v.Record.Accrued.After(v.Now) && v.Record.Accrued.After(v.Record.Eligible):
		// A start time that was set before the job had any age would go on keeping it from gaining some.
		_, err = t.run(ctx, lever.UpdateCommand(job, "ResetAccrueTime")...)
		if err != nil && strings.Contains(err.Error(), "no longer pending") {
			return nil // It has started since, and needs no age.
		}
	}
	return err
}
