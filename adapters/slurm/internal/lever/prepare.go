package lever

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"dayahead/model"
)

// ErrStarted is returned for a change that Slurm accepts only while the job waits, when the job no longer does.
var ErrStarted = errors.New("the job no longer waits")

// errEnded is returned for a job that has ended, or that Slurm no longer knows.
var errEnded = fmt.Errorf("it has ended: %w", model.ErrGone)

// changeTo returns the one change that sets a field to a value, or none if the field has that value.
func (v *View) changeTo(field, value string) []model.Change {
	if old, _ := v.currentAndOriginal(field); old != value {
		return []model.Change{{Object: v.String(), Field: field, Old: old, New: value}}
	}
	return nil
}

// CheckSteerable returns an error if the job is not to be steered at all.
func (v *View) CheckSteerable() error {
	job := v.Record
	switch {
	case v.Gone():
		return errEnded
	case job.Held && v.Phase == model.PhaseWaiting: // Held is Slurm's own hold, and not a start time.
		return errors.New("it is held")
	case job.Heterogeneous:
		return errors.New("it is part of a heterogeneous job")
	case job.Reservation != "" && job.Reservation != v.ReservationName():
		return fmt.Errorf("it is in reservation %s, which is someone else's", job.Reservation)
	}
	return nil
}

// Undo returns the changes that restore the values from before Dayahead's first write, for one kind of action. Slurm
// lets a running job's placement be restored only once the job waits again, so until then Undo returns no change for
// it.
func (v *View) Undo(kind model.ActionKind) ([]model.Change, error) {
	switch {
	case kind == model.ActionPause:
		return nil, errors.New("a pause cannot be taken back")
	case kind == model.ActionReservation:
		return v.unreserve(), nil
	case kind == model.ActionHeadroom:
		return v.changeTo(Headroom, ""), nil
	case v.Gone():
		return nil, errEnded
	case kind == model.ActionPlacement && !v.WaitingOrStopping():
		return nil, nil
	}
	var changes []model.Change
	for _, field := range []string{SiteFactor, Nice, StartTime, Placement} {
		if sinceFirstWrite, ok := v.InForce[field]; ok && ActionOfField[field] == kind {
			changes = append(changes, v.changeTo(field, sinceFirstWrite.Old)...)
		}
	}
	return changes, nil
}

// Boost returns the change that raises the job's priority by boost points above its own. If an earlier boost is in
// force, it uses the same field. Otherwise it uses the site factor. It uses nice instead if byNice is set, or if
// Slurm does not show the site factor, whose old value could then not be restored.
func (v *View) Boost(boost int64, byNice bool) ([]model.Change, error) {
	const maxValue = math.MaxInt32 - 2 // Slurm takes values from -maxValue to maxValue in both fields.
	if v.AtOtherCluster {
		return nil, errors.New("it waits at another cluster, to which Slurm does not pass on a change of priority")
	}
	field := SiteFactor
	fieldDelta := boost
	_, factorInForce := v.InForce[SiteFactor]
	_, niceInForce := v.InForce[Nice]
	if niceInForce || !factorInForce && (byNice || v.SiteFactor == "") {
		field = Nice
		fieldDelta = -boost
	}
	current, original := v.currentAndOriginal(field)
	value := numberOf(original) + fieldDelta
	if max(boost, value) > maxValue || min(boost, value) < -maxValue {
		return nil, fmt.Errorf("a boost of %d takes its %s beyond Slurm's range of ±%d", boost, field, maxValue)
	}
	// Under priority/basic, such a priority wraps round to a low one.
	if field == Nice && v.Record.Priority+numberOf(current)-value >= math.MaxUint32-1 {
		return nil, fmt.Errorf("a boost of %d takes its priority above the highest that Slurm has", boost)
	}
	return v.changeTo(field, strconv.FormatInt(value, 10)), nil
}

// StartAt returns the change that sets the job's earliest start. A time in the future holds the job. One that has
// come ends a hold, or the wait after a requeue. StartAt refuses a time before the owner's own begin time, and one that
// would make the job miss its --deadline.
func (v *View) StartAt(at time.Time) ([]model.Change, error) {
	_, original := v.currentAndOriginal(StartTime)
	job := v.Record
	ownersBegin := timeOf(original)
	limit := time.Duration(job.Limit.Value) * time.Minute
	at = at.Truncate(time.Second)
	// A job without a time limit may miss any deadline.
	mayMissDeadline := !job.Deadline.IsZero() && (!job.Limit.Set || at.Add(limit+deadlineMargin).After(job.Deadline))
	switch {
	case !v.WaitingOrStopping():
		return nil, ErrStarted
	case at.IsZero():
		return nil, errors.New("a start time needs a time")
	case ownersBegin.After(v.Now) && at.Before(ownersBegin):
		return nil, fmt.Errorf("%s is before its owner's begin time, %s", FormatTime(at), original)
	case at.After(v.Now) && mayMissDeadline:
		return nil, fmt.Errorf("from %s its time limit would hardly fit before its --deadline, %s, and Slurm would cancel it",
			FormatTime(at), FormatTime(job.Deadline))
	// The time has come, and the job is free to start already.
	case !at.After(v.Now) && !v.NotYetEligible():
		return nil, nil
	}
	return v.changeTo(StartTime, FormatTime(at)), nil
}
