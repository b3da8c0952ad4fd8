package kueue

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

var errNotWaiting = errors.New("it no longer waits")

// plan returns the write that gives a lever its new value, or why that must not be made.
func (w *Writer) plan(ctx context.Context, f *fleet.Fleet, e *lever.Edit, c model.Change) (write func() error, err error) {
	next, kind := e.Record, model.ActionKind(c.Field)
	undoes := c.New == "" || kind == model.ActionPriority && c.New == strconv.FormatInt(e.OwnPriority(), 10)
	switch {
	case e.Copied():
		return nil, errors.New("it is a MultiKueue manager's copy")
	case !undoes && !e.Active():
		return nil, errors.New("it is deactivated")
	case kind == model.ActionPlacement:
		pin, err := placement(f, e.Workload, c.New)
		if err == nil && pin.Rent != nil {
			err = w.mayRent(f, e.Workload, pin.Rent[0])
		}
		return func() error { return e.SetPin(ctx, pin, f.Settings) }, err
	case kind == model.ActionPriority:
		if next.Priority = nil; !undoes {
			next.Priority, err = boost(f, e.Workload, c.New)
		}
	case kind == model.ActionStartTime:
		if next.Hold = nil; !undoes {
			next.Hold, err = hold(f, e.Workload, c.New)
		}
	case kind == model.ActionReservation:
		if next.Room = nil; !undoes {
			next.Room, err = w.room(f, e.Workload, c.New)
		}
	case kind == model.ActionPause && c.New == paused:
		if next.Pause, err = w.pause(ctx, f, e.Workload); err == nil {
			// The planner arms nothing for a pause, and its record must not outlast a dead sidecar either.
			return func() error { return w.armed(ctx, func() error { return e.Save(ctx, next) }) }, nil
		}
	default:
		err = errors.New("the cluster has no such action")
	}
	return func() error { return e.Save(ctx, next) }, err
}

func boost(f *fleet.Fleet, w *object.Workload, text string) (*object.Boost, error) {
	// The very highest is the placeholders'.
	priority, err := strconv.ParseInt(text, 10, 32)
	if err != nil || priority == math.MaxInt32 {
		return nil, fmt.Errorf("priority %s is beyond Kueue's range", text)
	}
	raised := object.Raised{Was: w.OwnPriority(), Set: priority}
	return &object.Boost{Raised: raised, Class: f.ClassPriority(w)}, f.MayBoost(w, raised.Set-raised.Was)
}

func hold(f *fleet.Fleet, w *object.Workload, text string) (*object.Hold, error) {
	now := time.Now().UTC().Truncate(time.Second)
	until, err := time.Parse(time.RFC3339, text)
	switch {
	case err != nil:
	case !w.Waits():
		err = errNotWaiting
	case !lever.Delayable(w, now):
		err = errors.New("Kueue or a person keeps it out of the queue") //nolint:staticcheck // It is a name.
	case until.After(now):
		err = f.MayHold(w)
	}
	return &object.Hold{Until: until, Made: now}, err
}

func placement(f *fleet.Fleet, w *object.Workload, pools string) (pin object.Pin, err error) {
	if w.Is(object.QuotaReserved) {
		return pin, errNotWaiting
	}
	if pools != "" {
		if err := f.MayPlace(w); err != nil {
			return pin, err
		}
		made, err := f.Pin(w, strings.Split(pools, ","))
		if err != nil {
			return pin, err
		}
		pin = *made
	}
	if w.Record.Pin != nil {
		pin.Racks = w.Record.Pin.Racks
	}
	return pin, nil
}

// mayRent refuses a pin to a flavor whose quota would not be opened.
func (w *Writer) mayRent(f *fleet.Fleet, job *object.Workload, flavor string) error {
	if !w.holdsWork() {
		return errors.New("other jobs must be held while quota is open, and holds have not been shown to work on a test Workload")
	}
	now := time.Now()
	for _, other := range w.workloads(f) {
		unheld := f.Outranks(other, job) || lever.Loose(f, other, now)
		if other.UID != job.UID && unheld && lever.Contends(f, other, flavor) {
			return fmt.Errorf("the Workload %s/%s cannot be held, and could take the quota; a taint on flavor %s keeps such jobs out", other.Namespace, other.Name, flavor)
		}
	}
	return nil
}

// workloads returns the watch's, or else the read's.
func (w *Writer) workloads(f *fleet.Fleet) []*object.Workload {
	if live, current := w.reader.mirror.Live(); current {
		return live
	}
	return f.Home.Workloads
}

func (w *Writer) room(f *fleet.Fleet, job *object.Workload, text string) (*object.Room, error) {
	now := time.Now().UTC()
	r, err := parseRoom(text)
	if err != nil {
		return nil, err
	}
	switch {
	case job.Runs() && job.Record.Pause == nil:
		return nil, errNotWaiting
	case !r.Until.After(now) || !r.Until.After(r.From):
		return nil, errors.New("its window is over")
	}
	others := w.workloads(f)
	if _, err := f.MayReserveNodes(job, r.Nodes, others); err != nil {
		return nil, err
	}
	for _, other := range others {
		o := other.Room(now)
		if o == nil || other.UID == job.UID || !other.Waits() || o.Overlap || r.Overlap || !o.From.Before(r.Until) || !r.From.Before(o.Until) {
			continue
		}
		if i := slices.IndexFunc(r.Nodes, func(node string) bool { return slices.Contains(o.Nodes, node) }); i >= 0 {
			return nil, fmt.Errorf("node %s is then reserved for Workload %s/%s", r.Nodes[i], other.Namespace, other.Name)
		}
	}
	return &object.Room{Reservation: r, Made: now}, nil
}

// pause gives the warning what the pods' own grace period leaves of the time for a checkpoint, and at least half.
func (w *Writer) pause(ctx context.Context, f *fleet.Fleet, job *object.Workload) (*object.Pause, error) {
	read := f.Job(job.UID)
	switch {
	case !job.Runs() || read == nil || !read.Started.Equal(job.Since(object.Admitted)):
		return nil, errors.New("it is not running, or has only just started")
	case job.Status.ClusterName != read.Worker():
		return nil, fmt.Errorf("its pods on the worker %s cannot be warned; give that one's kubeconfig under kueue.workers", job.Status.ClusterName)
	}
	warning := max(w.options.Checkpoint-job.Grace(), w.options.Checkpoint/2)
	return &object.Pause{
		Run: read.Started, At: time.Now().UTC().Add(warning + time.Second - 1).Truncate(time.Second), Holds: f.Holds(job), Worker: read.Worker(),
	}, w.hand.MayPause(ctx, f, job)
}
