package lever

import (
	"fmt"
	"strconv"

	"dayahead/model"
)

// The fields of a change, each with the form of its values. An empty value means that the field is not set.
const (
	// SiteFactor and Nice are numbers. Either can carry a boost: Slurm adds the site factor to a job's priority, and
	// subtracts the nice.
	SiteFactor = "SiteFactor"
	Nice       = "Nice"
	// StartTime is the job's earliest start, in RFC 3339. The wait after a requeue is Slurm's own, and counts as
	// not set.
	StartTime = "StartTime"
	// ReservationWindow is a [Window]: the nodes and times of the job's reservation.
	ReservationWindow = "Window"
	// ReservationBinding is the name of that reservation, once the job is bound to it.
	ReservationBinding = "Reservation"
	// Headroom is a [Window] that belongs to no job. The change's Object names only the cluster: see [HeadroomOf].
	Headroom = "Headroom"
	// Placement is a [Place]: the partitions, features and clusters in which the job may start.
	Placement = "Placement"
	// Signal stands for a pause. Its old value is the run that gets the signal, such as "run 2", and its new value
	// the name of the signal.
	Signal = "Signal"
)

// ActionOfField gives the kind of action that each field serves.
var ActionOfField = map[string]model.ActionKind{
	SiteFactor:         model.ActionPriority,
	Nice:               model.ActionPriority,
	StartTime:          model.ActionStartTime,
	ReservationWindow:  model.ActionReservation,
	ReservationBinding: model.ActionReservation,
	Placement:          model.ActionPlacement,
	Signal:             model.ActionPause,
	Headroom:           model.ActionHeadroom,
}

// CheckChange returns the job of a change, or an error if the change is not one that this package could have made.
// Changes come back from the journal, so each is checked before it becomes a command.
func CheckChange(c model.Change) (Job, error) {
	job, err := ParseJob(c.Object)
	if err != nil {
		return Job{}, err
	}
	// The field must be known. The headroom has only the field Headroom, and no job has that field.
	if ActionOfField[c.Field] == "" || (c.Field == Headroom) != (job.ID == headroomID) {
		return Job{}, fmt.Errorf("job %s: Slurm has no lever %q", job.ID, c.Field)
	}
	for _, value := range []string{c.Old, c.New} {
		// A number, window or place is valid if reading and writing it gives the same text. A number and a place must
		// be set.
		valid := value == ""
		switch c.Field {
		case SiteFactor, Nice:
			valid = value == strconv.FormatInt(numberOf(value), 10)
		case StartTime:
			valid = valid || !timeOf(value).IsZero()
		case ReservationWindow, Headroom:
			valid = valid || value == windowOf(value).String()
		case ReservationBinding:
			valid = valid || value == job.ReservationName()
		case Placement:
			valid = value == PlaceOf(value).String() && len(PlaceOf(value).Partitions) > 0
		case Signal:
			// Only the new value goes into a command. The old one just names the run.
			valid = signals[c.New] != ""
		}
		if !valid {
			return Job{}, fmt.Errorf("job %s: %s cannot go from %q to %q", job.ID, c.Field, c.Old, c.New)
		}
	}
	return job, nil
}
