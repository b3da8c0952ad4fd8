package sim

import (
	"context"
	"encoding/json"
	"fmt"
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

// Prepare returns the change that carries out an action, or none if the lever already has that value.
// It changes nothing, and fails if the cluster would refuse the action.
func (w *Writer) Prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	t := w.c.tickets[a.Job.ID]
	if a.Kind != model.ActionHeadroom && (t == nil || t.submitted != a.Job.Submitted.Unix()) {
		return nil, fmt.Errorf("job %s: no such job was submitted at %s: %w", a.Job.ID, a.Job.Submitted.Format(time.RFC3339), model.ErrGone)
	}
	change := model.Change{Object: a.Job.ID, Field: string(a.Kind), New: targetValue(a)}
	// Once marks a change that cannot be taken back.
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
	change.Old = l.value
	// As in Slurm, a running job's placement is restored only once the job waits again.
	restoredLater := a.Undo && a.Kind == model.ActionPlacement && t.Phase == model.PhaseRunning
	if change.Old == change.New || restoredLater {
		return nil, nil
	}
	// set only checks the value. The function that would put it in force is dropped.
	if _, err := l.set(change.New); err != nil {
		return nil, fmt.Errorf("job %s: %s: %w", a.Job.ID, change.Field, err)
	}
	return []model.Change{change}, nil
}

// Current returns the present value of a change's lever.
func (w *Writer) Current(ctx context.Context, change model.Change) (string, error) {
	_, l, err := w.find(ctx, change)
	if err == nil && change.Field == string(model.ActionPause) && l.value != change.Old {
		return change.New, nil // The run that the pause was meant for is over.
	}
	return l.value, err
}

// Command says what a change does. The simulated cluster has no command line.
func (w *Writer) Command(change model.Change) string {
	return fmt.Sprintf("simulated: set %s of job %s to %q", change.Field, change.Object, change.New)
}

// find returns the job and the lever that a change names. The job is nil for the headroom.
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
	// A reservation that has expired counts as gone, and not as changed by a person.
	if l.value == "" && change.Old != "" &&
		(change.Field == string(model.ActionReservation) || isHeadroom(change.Field)) {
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
	w.c.needsScheduling = true
	if t != nil {
		t.cached = nil
	}
	w.c.log.Writes++
	return nil
}

// These are the values that a pause and a copy give their levers.
const (
	valueStopping = "stopping"
	valueCopied   = "copied"
)

// targetValue returns the value that an action gives its lever.
func targetValue(a model.Action) string {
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
		return valueStopping
	case model.ActionCopy:
		return valueCopied
	}
	return ""
}

// boostText returns a boost as the value of the priority lever, which is empty for none.
func boostText(boost int64) string {
	if boost == 0 {
		return ""
	}
	return strconv.FormatInt(boost, 10)
}

// reservationText returns a reservation as the value of a lever.
func reservationText(r model.Reservation) string {
	text, _ := json.Marshal(r) // Only a year past 9999 fails. The text is then empty, as for no reservation.
	return string(text)
}
