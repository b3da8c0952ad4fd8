package lever

import (
	"slices"

	"dayahead/model"
)

// AgreesWith reports whether what Slurm shows agrees with a field having a value. Slurm does not show all that was
// written, so several values may agree:
//   - A site factor that is not shown agrees with any value.
//   - Any start time agrees once the job has started, and any time in the past if the job is free to start.
//   - A reservation agrees if it has the same hosts and end, even if it started late because it was made late.
//   - Any placement agrees once the job no longer waits.
func (v *View) AgreesWith(field, value string) bool {
	actual := v.Value(field)
	switch {
	case actual == value:
		return true
	case field == SiteFactor:
		return actual == ""
	case field == StartTime:
		at := timeOf(value)
		// The middle case is a start time that Slurm shows as the job's eligible time, even if it has passed.
		return !v.WaitingOrStopping() || !at.IsZero() && at.Equal(v.Record.Eligible) || actual == "" && !at.After(v.Now)
	case (field == ReservationWindow || field == Headroom) && actual != "" && value != "":
		shown := windowOf(actual)
		want := windowOf(value)
		// Slurm starts a reservation when it is made, if its start has passed by then.
		sameStart := shown.From.Equal(want.From) ||
			want.From.Before(shown.From) && !shown.From.After(v.Now.Add(reservationTolerance))
		return sameStart && shown.Until.Equal(want.Until) && shown.Overlap == want.Overlap &&
			slices.Equal(shown.Hosts(), want.Hosts())
	case field == Placement:
		return v.Phase != model.PhaseWaiting || len(PlaceOf(value).settingsFrom(placeOfJob(v.Record))) == 0
	}
	return false
}

// ReservationGone reports whether a change needs the job's reservation although the reservation no longer exists.
func (v *View) ReservationGone(c model.Change) bool {
	return v.ownReservation() == nil && (c.Field == ReservationBinding || c.Field == ReservationWindow && c.Old != "")
}

// Overridden reports whether a person has changed what Dayahead wrote for a kind of action. A missing reservation
// counts as deleted by a person only if its end is still ahead and its job still needs it.
func (v *View) Overridden(kind model.ActionKind) bool {
	if kind == model.ActionReservation && v.ownReservation() == nil {
		window, reserved := v.InForce[ReservationWindow]
		return reserved && !v.Gone() && v.WaitingOrStopping() &&
			windowOf(window.New).Until.After(v.Now.Add(reservationTolerance))
	}
	for field, c := range v.InForce {
		// Of a job that is gone, only the reservation is left to compare.
		if ActionOfField[field] == kind && (field == ReservationWindow || !v.Gone()) && !v.AgreesWith(field, c.New) {
			return true
		}
	}
	return false
}

// currentAndOriginal returns a field's current value, and the value that it would have without Dayahead. While
// Dayahead's write stands, those are the new and the old value of the change. Otherwise both are what Slurm shows.
func (v *View) currentAndOriginal(field string) (value, original string) {
	if c, ok := v.InForce[field]; ok && v.AgreesWith(field, c.New) {
		return c.New, c.Old
	}
	return v.Value(field), v.Value(field)
}

// LikeliestValue returns which of a change's two values the field has, or else what Slurm shows. If Slurm's record
// agrees with both, the new value is taken, except in these cases:
//   - A site factor is taken to be the higher of the two, so that a boost is never forgotten and left in place.
//   - A start time is taken to be the old one if the new one has passed, and the change still needs a command.
//   - A placement that was being taken back is taken to be still in force, if the job no longer waits.
func (v *View) LikeliestValue(c model.Change) string {
	var preferOld bool
	switch c.Field {
	case SiteFactor:
		preferOld = numberOf(c.Old) > numberOf(c.New)
	case StartTime:
		preferOld = !timeOf(c.New).After(v.Now) && v.NeedsCommand(c)
	case Placement:
		preferOld = v.Phase != model.PhaseWaiting && PlaceOf(c.New).Pools == nil
	}
	values := []string{c.New, c.Old}
	if preferOld {
		slices.Reverse(values)
	}
	for _, value := range values {
		if v.AgreesWith(c.Field, value) {
			return value
		}
	}
	return v.Value(c.Field)
}
