package sim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/model"
)

// Writer steers a cluster's own scheduler, which reacts at the next Advance.
//
// A Change names a job by its id and a lever by its kind of action; a copy's field is "copy:SITE".
// An empty value means that the lever is not set.
type Writer struct{ c *Cluster }

// NewWriter returns the writer of a cluster.
func NewWriter(c *Cluster) *Writer { return &Writer{c} }

// Prepare returns the changes that carry out an action, or none if all is as it asks.
// It changes nothing, and fails if the cluster would refuse the action.
func (w *Writer) Prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	t := w.c.tickets[a.Job.ID]
	if a.Kind != model.ActionHeadroom && (t == nil || t.submitted != a.Job.Submitted.Unix()) {
		return nil, fmt.Errorf("job %s: no such job was submitted at %s: %w", a.Job.ID, a.Job.Submitted.Format(time.RFC3339), model.ErrGone)
	}
	change := model.Change{Object: a.Job.ID, Field: string(a.Kind), New: target(a)}
	change.Once = a.Kind == model.ActionPause || a.Kind == model.ActionCopy
	if a.Kind == model.ActionCopy {
		change.Field += ":" + a.Site
	}
	l, err := w.lever(t, change.Field)
	if err != nil {
		return nil, fmt.Errorf("job %s: %w", a.Job.ID, err)
	}
	if a.Kind == model.ActionPlacement && !a.Undo && len(a.Pools) == 0 {
		return nil, fmt.Errorf("job %s: a placement needs a pool", a.Job.ID)
	}
	// As in Slurm, a running job's placement is restored only once it waits again.
	if change.Old = l.value; change.Old == change.New || a.Undo && a.Kind == model.ActionPlacement && t.Phase == model.PhaseRunning {
		return nil, nil
	}
	if _, err := l.set(change.New); err != nil {
		return nil, fmt.Errorf("job %s: %s: %w", a.Job.ID, change.Field, err)
	}
	return []model.Change{change}, nil
}

// Current returns the present value of a change's lever.
func (w *Writer) Current(ctx context.Context, change model.Change) (string, error) {
	_, l, err := w.find(ctx, change)
	if err == nil && change.Field == string(model.ActionPause) && l.value != change.Old {
		return change.New, nil // the run that it was for is over
	}
	return l.value, err
}

// Command says what a change does. The simulated cluster has no command line.
func (w *Writer) Command(change model.Change) string {
	return fmt.Sprintf("simulated: set %s of job %s to %q", change.Field, change.Object, change.New)
}

func (w *Writer) find(ctx context.Context, change model.Change) (*Ticket, lever, error) {
	if err := ctx.Err(); err != nil {
		return nil, lever{}, err
	}
	t := w.c.tickets[change.Object]
	if t == nil && !isHeadroom(change.Field) {
		return nil, lever{}, fmt.Errorf("job %s: there is no such job: %w", change.Object, model.ErrGone)
	}
	l, err := w.lever(t, change.Field)
	if err != nil {
		return nil, lever{}, fmt.Errorf("job %s: %w", change.Object, err)
	}
	return t, l, nil
}

// Apply makes a change, if the lever still has the old value and the cluster accepts the new one.
func (w *Writer) Apply(ctx context.Context, change model.Change) error {
	t, l, err := w.find(ctx, change)
	if err != nil {
		return err
	}
	if l.value == "" && change.Old != "" && (change.Field == string(model.ActionReservation) || isHeadroom(change.Field)) {
		return fmt.Errorf("job %s: its reservation: %w", change.Object, model.ErrGone)
	}
	if l.value != change.Old {
		return fmt.Errorf("job %s: %s is %q and no longer %q: %w", change.Object, change.Field, l.value, change.Old, model.ErrChanged)
	}
	commit, err := l.set(change.New)
	if err != nil {
		return fmt.Errorf("job %s: %s: %w", change.Object, change.Field, err)
	}
	commit()
	if w.c.stirred = true; t != nil {
		t.seen = nil
	}
	w.c.log.Writes++
	return nil
}

// The values of a pause and of a copy.
const (
	stopping = "stopping"
	copied   = "copied"
)

// target returns the value that an action gives its lever.
func target(a model.Action) string {
	if a.Undo {
		return ""
	}
	switch a.Kind {
	case model.ActionPriority:
		return boostText(a.Boost)
	case model.ActionStartTime:
		return a.At.UTC().Format(time.RFC3339)
	case model.ActionReservation, model.ActionHeadroom:
		return reservationText(model.Reservation{
			Nodes: a.Nodes, From: timeOf(a.At.Unix()), Until: timeOf(a.Expires.Unix()), Overlap: a.Overlap,
		})
	case model.ActionPlacement:
		return strings.Join(a.Pools, ",")
	case model.ActionPause:
		return stopping
	case model.ActionCopy:
		return copied
	}
	return ""
}

func boostText(boost int64) string {
	if boost == 0 {
		return ""
	}
	return strconv.FormatInt(boost, 10)
}

func reservationText(r model.Reservation) string {
	text, _ := json.Marshal(r) // Only a year past 9999 fails, and reads as no reservation.
	return string(text)
}

// lever is one thing about a job that can be written.
type lever struct {
	value string
	// set checks a new value, and returns what puts it in force.
	set func(value string) (commit func(), err error)
}

func (w *Writer) lever(t *Ticket, field string) (lever, error) {
	c := w.c
	kind, site, _ := strings.Cut(field, ":")
	switch model.ActionKind(kind) {
	case model.ActionPriority:
		return c.priorityLever(t), nil
	case model.ActionStartTime:
		return c.startTimeLever(t), nil
	case model.ActionReservation:
		return c.reservationLever(t), nil
	case model.ActionHeadroom:
		return c.headroomLever(), nil
	case model.ActionPlacement:
		return c.placementLever(t), nil
	case model.ActionPause:
		return c.pauseLever(t), nil
	case model.ActionCopy:
		if i, ok := c.sites[site]; ok {
			return c.copyLever(t, i), nil
		}
		return lever{}, fmt.Errorf("there is no site %q to copy to", site)
	}
	return lever{}, fmt.Errorf("the cluster has no action %q", field)
}

var (
	errStarted = errors.New("the job no longer waits")
	errEnded   = fmt.Errorf("the job has ended: %w", model.ErrGone)
	errOneWay  = errors.New("this cannot be taken back")
)

// queuing reports whether the job waits, or is about to.
func (t *Ticket) queuing() bool {
	return t.Phase == model.PhaseWaiting || t.Phase == model.PhaseStopping
}

func (c *Cluster) priorityLever(t *Ticket) lever {
	return lever{boostText(t.boost), func(value string) (commit func(), err error) {
		var boost int64
		if value != "" {
			if t.Phase == model.PhaseEnded {
				return nil, errEnded
			}
			if boost, err = strconv.ParseInt(value, 10, 64); err != nil {
				return nil, err
			}
		}
		return func() { t.boost, c.scheduler.shuffled = boost, true }, nil
	}}
}

func (c *Cluster) startTimeLever(t *Ticket) lever {
	l := lever{set: func(value string) (func(), error) {
		if value == "" {
			return func() { t.startTime = 0 }, nil
		}
		if !t.queuing() {
			return nil, errStarted
		}
		at, err := time.Parse(time.RFC3339, value)
		return func() {
			t.startTime, t.notBefore, t.bookedIn = at.Unix(), -Never, -1
			c.wake(t.startTime)
		}, err
	}}
	if t.startTime != 0 {
		l.value = timeOf(t.startTime).Format(time.RFC3339)
	}
	return l
}

func (c *Cluster) placementLever(t *Ticket) lever {
	return lever{strings.Join(poolNames(t.placement), ","), func(value string) (func(), error) {
		if t.Phase == model.PhaseRunning || value != "" && !t.queuing() {
			return nil, errStarted
		}
		var pools []*Pool
		for name := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
			i := slices.IndexFunc(t.Allowed, func(p *Pool) bool { return p.Name == name })
			if i < 0 {
				return nil, fmt.Errorf("it does not fit pool %q or has not opted in to it; it may use %s",
					name, strings.Join(poolNames(t.Allowed), ", "))
			}
			pools = append(pools, t.Allowed[i])
		}
		return func() {
			if t.placement = pools; t.Phase == model.PhaseWaiting {
				c.route(t)
			}
		}, nil
	}}
}

func (c *Cluster) pauseLever(t *Ticket) lever {
	l := lever{string(t.Phase), func(value string) (func(), error) {
		switch {
		case value != stopping:
			return nil, errOneWay
		case !t.Checkpoint:
			return nil, errors.New("the job does not checkpoint, so a signal would kill it")
		case t.Phase != model.PhaseRunning:
			return nil, errors.New("the job is not running")
		}
		return func() { c.pause(t) }, nil
	}}
	if t.Phase == model.PhaseRunning {
		// The run is part of the value, so that a stale pause cannot stop a later one.
		l.value = "run " + strconv.Itoa(t.restarts+1)
	}
	return l
}

func (c *Cluster) copyLever(t *Ticket, site int) lever {
	l := lever{set: func(value string) (func(), error) {
		switch {
		case value != copied:
			return nil, errOneWay
		case t.Phase == model.PhaseEnded:
			return nil, errEnded
		}
		return func() { c.copyData(t, site) }, nil
	}}
	if t.dataAt(site) != Never {
		l.value = copied
	}
	return l
}
