package lever

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/model"
)

// ErrStarted says that Slurm takes a change only while the job waits.
var ErrStarted = errors.New("the job no longer waits")

// change returns what sets a field, or nothing if it has that value.
func (v *View) change(field, value string) []model.Change {
	if old, _ := v.present(field); old != value {
		return []model.Change{{Object: v.String(), Field: field, Old: old, New: value}}
	}
	return nil
}

// Objection says why the job is not to be steered at all, if it is not.
func (v *View) Objection() error {
	switch job := v.Record; {
	case v.Gone():
		return fmt.Errorf("it has ended: %w", model.ErrGone)
	case job.Held && v.Phase == model.PhaseWaiting:
		return errors.New("it is held")
	case job.Heterogeneous:
		return errors.New("it is part of a heterogeneous job")
	case job.Reservation != "" && job.Reservation != v.Reservation():
		return fmt.Errorf("it is in reservation %s, which is someone else's", job.Reservation)
	}
	return nil
}

// Undo returns what restores the values from before our first write. Slurm lets a running job's
// placement be restored only once it waits again.
func (v *View) Undo(kind model.ActionKind) ([]model.Change, error) {
	switch {
	case kind == model.ActionPause:
		return nil, errors.New("a pause cannot be taken back")
	case kind == model.ActionReservation:
		return v.unreserve(), nil
	case kind == model.ActionHeadroom:
		return v.change(Headroom, ""), nil
	case v.Gone():
		return nil, v.Objection()
	case kind == model.ActionPlacement && !v.Queuing():
		return nil, nil
	}
	var changes []model.Change
	for _, field := range []string{SiteFactor, Nice, StartTime, Placement} {
		if c, ok := v.InForce[field]; ok && Kinds[field] == kind {
			changes = append(changes, v.change(field, c.Old)...)
		}
	}
	return changes, nil
}

// Boost keeps to the field that is in force. Otherwise it takes nice if asked to, or if Slurm does not
// show the site factor, whose old value could then not be restored.
func (v *View) Boost(boost int64, byNice bool) ([]model.Change, error) {
	const most = math.MaxInt32 - 2
	if v.Away {
		return nil, errors.New("it waits at another cluster, to which Slurm does not pass on a change of priority")
	}
	field, step := SiteFactor, boost
	_, factored := v.InForce[SiteFactor]
	if _, niced := v.InForce[Nice]; niced || !factored && (byNice || v.Factor == "") {
		field, step = Nice, -boost
	}
	_, original := v.present(field)
	value := numberOf(original) + step
	if max(boost, value) > most || min(boost, value) < -most {
		return nil, fmt.Errorf("a boost of %d takes its %s beyond Slurm's range of ±%d", boost, field, most)
	}
	return v.change(field, strconv.FormatInt(value, 10)), nil
}

// StartAt returns what keeps the job from starting before a time, and no longer.
func (v *View) StartAt(at time.Time) ([]model.Change, error) {
	// Slurm needs a round of scheduling between the start time and the last moment.
	const margin = 2 * time.Minute
	_, original := v.present(StartTime)
	job, begin := v.Record, timeOf(original)
	limit := time.Duration(job.Limit.Value) * time.Minute
	switch at = at.Truncate(time.Second); {
	case !v.Queuing():
		return nil, ErrStarted
	case at.IsZero():
		return nil, errors.New("a start time needs a time")
	case begin.After(v.Now) && at.Before(begin):
		return nil, fmt.Errorf("%s is before its owner's begin time, %s", Time(at), original)
	case at.After(v.Now) && !job.Deadline.IsZero() && (!job.Limit.Set || at.Add(limit+margin).After(job.Deadline)):
		return nil, fmt.Errorf("from %s its time limit would hardly fit before its --deadline, %s, and Slurm would cancel it", Time(at), Time(job.Deadline))
	case !at.After(v.Now) && !v.Deferred():
		return nil, nil
	}
	return v.change(StartTime, Time(at)), nil
}

// signals gives the name of each signal that a job can catch, by what its tag may say.
var signals = map[string]string{
	"YES": "USR1", "TRUE": "USR1", "ON": "USR1", "1": "USR1",
	"2": "INT", "3": "QUIT", "10": "USR1", "12": "USR2", "14": "ALRM", "15": "TERM",
	"HUP": "HUP", "INT": "INT", "QUIT": "QUIT", "USR1": "USR1", "USR2": "USR2", "TERM": "TERM",
	"ALRM": "ALRM", "URG": "URG", "XCPU": "XCPU", "TSTP": "TSTP", "CONT": "CONT",
}

// Pause returns the signal that the job's own tag names.
func (v *View) Pause() ([]model.Change, error) {
	tags, _ := notation.Tags(v.Record.Comment)
	signal := signals[strings.TrimPrefix(strings.ToUpper(tags["checkpoint"]), "SIG")]
	switch {
	case signal == "":
		return nil, errors.New("its comment names no signal to checkpoint on, so a signal would kill it; its owner may add dayahead:checkpoint=USR1")
	case !v.Record.Requeueable:
		return nil, errors.New("it is not a batch job that may be requeued")
	case v.Phase == model.PhaseStopping:
		return nil, nil
	case v.Away || !slices.Equal(v.Record.States, []string{"RUNNING"}):
		return nil, fmt.Errorf("the job is not running here, but %s", cmp.Or(strings.Join(v.Record.States, "+"), "unknown"))
	}
	return []model.Change{{Object: v.String(), Field: Signal, Old: v.Value(Signal), New: signal, Once: true}}, nil
}
