package kueue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"dayahead/adapters/internal/skew"
	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/keeper"
	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// WriterOptions are the planner's times that a cluster must keep to.
type WriterOptions struct {
	// Checkpoint is how long a pause may take, from the warning until the pods are gone.
	Checkpoint time.Duration
	// DeadManDelay is also the longest that a placeholder outlasts the sidecar.
	DeadManDelay time.Duration
}

// Writer steers the cluster of a Reader. Reservations, pauses and rent take effect only during
// [Reader.Follow]. It is safe for concurrent use.
type Writer struct {
	reader  *Reader
	options WriterOptions
	hand    lever.Hand
	// keeper is nil unless the reader is following, and kept is the last one.
	keeper, kept atomic.Pointer[keeper.Keeper]
	proof        atomic.Pointer[proof]
}

// NewWriter does not contact the cluster.
func NewWriter(reader *Reader, o WriterOptions) (*Writer, error) {
	o.Checkpoint, o.DeadManDelay = cmp.Or(o.Checkpoint, 5*time.Minute), cmp.Or(o.DeadManDelay, 30*time.Minute)
	w := &Writer{reader: reader, options: o, hand: lever.Hand{Client: reader.home, Mirror: reader.mirror}}
	if !reader.writer.CompareAndSwap(nil, w) {
		return nil, errors.New("the cluster already has a writer")
	}
	return w, nil
}

func (w *Writer) keep(ctx context.Context, log *slog.Logger) {
	k := &keeper.Keeper{Hand: w.hand, Fleet: w.reader.last.Load, Workers: w.reader.workers, HoldsWork: w.holdsWork, Log: log}
	k.RentCohort, k.Life = w.reader.settings.RentCohort, w.options.DeadManDelay
	w.keeper.Store(k)
	defer w.keeper.Store(nil)
	w.kept.Store(k)
	k.Run(ctx)
}

// Leave closes rent and removes the placeholders, once [Reader.Follow] has ended and nobody takes over.
// It logs a failure, and leaves the rest to the dead-man switch.
func (w *Writer) Leave(ctx context.Context) {
	if k := w.kept.Swap(nil); k != nil {
		k.Leave(ctx)
	}
}

// Settle waits, during [Reader.Follow], until no warning or hand-over is under way.
func (w *Writer) Settle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, w.options.Checkpoint+time.Minute)
	defer cancel()
	for w.reader.last.Load() != nil {
		if k := w.keeper.Load(); k != nil {
			if busy, err := k.Pass(ctx); !busy {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("a pause or a hand-over is not complete: %w", ctx.Err())
		case <-time.After(200 * time.Millisecond):
		}
	}
	return nil
}

// fleet returns the last read, or makes one.
func (w *Writer) fleet(ctx context.Context) (*fleet.Fleet, error) {
	if f := w.reader.last.Load(); f != nil {
		return f, nil
	}
	return w.reader.read(ctx, time.Time{})
}

// open fails with [model.ErrGone] for a job that has ended.
func (w *Writer) open(ctx context.Context, ref lever.Ref) (*lever.Edit, error) {
	e, err := w.hand.Open(ctx, ref)
	if err == nil && e.Is(object.Finished) {
		return nil, errEnded
	}
	return e, err
}

var errEnded = fmt.Errorf("it has ended: %w", model.ErrGone)

// Prepare reads the job again and returns the change that carries out an action, or none if all is as
// it asks. It changes nothing, and refuses what would do harm or cannot work.
func (w *Writer) Prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	changes, err := w.prepare(ctx, a)
	if err != nil {
		return nil, fmt.Errorf("job %s: %s: %w", a.Job.ID, a.Kind, err)
	}
	return changes, nil
}

func (w *Writer) prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	f, err := w.fleet(ctx)
	if err != nil {
		return nil, err
	}
	read := f.Find(a.Job)
	if read == nil {
		return nil, fmt.Errorf("no such job was submitted at %s: %w", a.Job.Submitted.Format(time.RFC3339), model.ErrGone)
	}
	e, err := w.open(ctx, lever.RefOf(read))
	if err != nil {
		return nil, err
	}
	c := model.Change{Object: lever.RefOf(read).String(), Field: string(a.Kind), Once: a.Kind == model.ActionPause}
	if c.New, err = target(a, e.Workload); err != nil {
		return nil, err
	}
	if c.Old = pauseOf(e.Workload); !c.Once {
		c.Old = value(e.Workload, c)
	}
	switch {
	case c.Old == overridden || a.Kind == model.ActionPriority && e.PriorityOverridden():
		return nil, fmt.Errorf("a person has set it since Dayahead did, and that stands: %w", model.ErrChanged)
	case c.Old == c.New, c.Once && e.Record.Pause != nil, a.Undo && a.Kind == model.ActionPlacement && e.Is(object.QuotaReserved):
		return nil, nil
	}
	if _, err := w.plan(ctx, f, e, c); err != nil {
		return nil, err
	}
	return []model.Change{c}, nil
}

// Current returns the present value of a change's lever.
func (w *Writer) Current(ctx context.Context, c model.Change) (string, error) {
	ref, err := lever.ParseRef(c.Object)
	if err != nil {
		return "", err
	}
	e, err := w.open(ctx, ref)
	// By a wrong clock, a reservation or a hold would seem to have run out.
	if err = cmp.Or(err, skew.Check(w.hand.Ahead())); err != nil {
		return "", err
	}
	return value(e.Workload, c), nil
}

// Apply makes a change, if the lever still has the old value and the change is still harmless.
func (w *Writer) Apply(ctx context.Context, c model.Change) error {
	ref, err := lever.ParseRef(c.Object)
	if err != nil {
		return err
	}
	f, err := w.fleet(ctx)
	if err != nil {
		return err
	}
	var before object.Record
	err = w.hand.Edit(ctx, ref, func(e *lever.Edit) error {
		switch now := value(e.Workload, c); {
		case e.Is(object.Finished):
			return errEnded
		case now == "" && c.Old != "" && c.Field == string(model.ActionReservation):
			return fmt.Errorf("its reservation: %w", model.ErrGone)
		case now == c.New && c.Field == string(model.ActionPriority) && e.BoostWasReset:
			return e.Save(ctx, e.Record) // Kueue has just taken the boost back itself.
		case now != c.Old:
			return fmt.Errorf("%s is %q and no longer %q: %w", c.Field, now, c.Old, model.ErrChanged)
		}
		write, err := w.plan(ctx, f, e, c)
		if before = e.Record; err != nil {
			return err
		}
		return write()
	})
	if err == nil {
		err = w.follow(ctx, f, ref, c, before)
	}
	if err != nil {
		return fmt.Errorf("workload %s/%s: %s: %w", ref.Namespace, ref.Name, c.Field, err)
	}
	return nil
}

// follow makes the writes that come after a record's. If they fail, it takes the record back.
func (w *Writer) follow(ctx context.Context, f *fleet.Fleet, ref lever.Ref, c model.Change, before object.Record) (err error) {
	switch model.ActionKind(c.Field) {
	case model.ActionStartTime:
		err = w.hand.Edit(ctx, ref, func(e *lever.Edit) error {
			var fence time.Time
			if e.Delay() == object.FencedMessage {
				fence = e.RequeueAt()
			}
			q := f.Queue(e.Workload)
			return e.Align(ctx, fence, q != nil && q.Strict())
		})
	case model.ActionPause:
		err = w.warn(ctx, ref)
	case model.ActionReservation:
		// The nodes are covered before the next action, which may be the pause that frees them. The keeper logs a failure, and tries again.
		if k := w.keeper.Load(); k != nil {
			_, _ = k.Pass(ctx)
		}
	default:
	}
	if err == nil {
		return nil
	}
	return errors.Join(err, w.hand.Edit(ctx, ref, func(e *lever.Edit) error {
		next := e.Record
		if next.Hold, next.Pause = before.Hold, before.Pause; c.Once {
			next.Hold = e.Record.Hold
		}
		return e.Save(ctx, next)
	}))
}

// warn tells a job's pods of its pause, or if it cannot tell all, none.
func (w *Writer) warn(ctx context.Context, ref lever.Ref) error {
	e, err := w.open(ctx, ref)
	if err != nil || e.Record.Pause == nil {
		return err
	}
	pause := e.Record.Pause
	site := cmp.Or(w.reader.workers[pause.Worker], w.reader.home)
	pods, err := lever.Pods(ctx, site, e.Workload, pause.Worker != "")
	if err == nil && len(pods) == 0 {
		err = errors.New("none of its pods is found, so it cannot be warned")
	}
	if err == nil {
		if err = lever.Warn(ctx, site, pods, pause.At); err != nil {
			pods, _ = lever.Pods(ctx, site, e.Workload, pause.Worker != "")
			_ = lever.Warn(ctx, site, pods, time.Time{}) // A warning with no pause only costs a checkpoint.
		}
	}
	return err
}
