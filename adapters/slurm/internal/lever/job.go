// Package lever says what a [model.Change] means on Slurm: its values, whether a job has them, and
// the command that sets them. It runs nothing.
package lever

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// The fields of a change. An empty value means that the field is not set.
const (
	// SiteFactor and Nice are numbers.
	SiteFactor = "SiteFactor"
	Nice       = "Nice"
	// StartTime is in RFC 3339. The wait after a requeue is Slurm's own, and counts as not set.
	StartTime = "StartTime"
	// Booking is a [Window]: the job's reservation. Binding is its name, once the job is bound to it.
	Booking = "Window"
	Binding = "Reservation"
	// Headroom is a [Window] for no job. Its object is [HeadroomOf] a cluster.
	Headroom = "Headroom"
	// Placement is a [Place].
	Placement = "Placement"
	// Signal goes from a run, such as "run 2", to the name of a signal.
	Signal = "Signal"
)

// Kinds gives the action that each field serves.
var Kinds = map[string]model.ActionKind{
	SiteFactor: model.ActionPriority, Nice: model.ActionPriority, StartTime: model.ActionStartTime,
	Booking: model.ActionReservation, Binding: model.ActionReservation, Placement: model.ActionPlacement, Signal: model.ActionPause,
	Headroom: model.ActionHeadroom,
}

// Prefix begins the name of each reservation of ours.
const Prefix = "dayahead_"

// Job is the object of a change. Cluster is Slurm's own name, and Submitted the first submission.
type Job struct {
	Cluster, ID, User string
	Submitted         time.Time
}

var (
	// ID matches one job or one task of an array.
	ID     = regexp.MustCompile(`^\d+(_\d+)?$`)
	object = regexp.MustCompile(`^job (\d+(?:_\d+)?) of (\S+) on (\S+), submitted (\S+)$`)
)

const headroomOn = "headroom on "

func (j Job) String() string {
	if j.ID == headroomID {
		return headroomOn + j.Cluster
	}
	return fmt.Sprintf("job %s of %s on %s, submitted %s", j.ID, j.User, j.Cluster, Time(j.Submitted))
}

// ParseJob reads the object of a change.
func ParseJob(text string) (Job, error) {
	if cluster, ok := strings.CutPrefix(text, headroomOn); ok && cluster != "" {
		return HeadroomOf(cluster), nil
	}
	if m := object.FindStringSubmatch(text); m != nil && !timeOf(m[4]).IsZero() {
		return Job{Cluster: m[3], ID: m[1], User: m[2], Submitted: timeOf(m[4])}, nil
	}
	return Job{}, fmt.Errorf("%q does not name a job of Slurm", text)
}

// Is reports whether a record is of this job, and not of a later one with its id. A requeue, and a
// move to another cluster of a federation, each count as a new submission.
func (j Job) Is(r *record.Job, cluster string) bool {
	_, errNumber := strconv.Atoi(r.User) // slurmrestd may know a user by number only
	renewed := r.Restarts > 0 || r.Origin != "" && r.Origin != cluster
	return r.ID == j.ID && (r.User == j.User || errNumber == nil) &&
		(r.Submitted.Equal(j.Submitted) || renewed && r.Submitted.After(j.Submitted))
}

// Reservation returns the name of the job's reservation.
func (j Job) Reservation() string { return Prefix + j.ID }

// Ours reports whether Dayahead made the reservation of that name.
func Ours(reservation string) bool { return strings.HasPrefix(reservation, Prefix) }
