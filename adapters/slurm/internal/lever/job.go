// Package lever says what a [model.Change] means on Slurm: its values, whether a job has them, and the command that
// sets them. It runs nothing.
//
// A change names a [Job], one of the fields listed in fields.go, and the field's old and new value as text. A
// [View] is what Slurm shows of one job. Its methods, such as [View.Boost], turn an action into changes, [Commands] gives
// the commands that make a change, and [UndoScript] gives the script of the dead-man switch, which takes changes
// back.
package lever

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/record"
)

// reservationPrefix begins the name of each reservation that Dayahead makes.
const reservationPrefix = "dayahead_"

// Job identifies the job that a change is about. Its String is the change's Object. Cluster is Slurm's own name for
// the cluster, and Submitted is the job's first submission, which tells it from a later job with the same id.
type Job struct {
	Cluster, ID, User string
	Submitted         time.Time
}

var (
	// IDPattern matches one job or one task of an array.
	IDPattern = regexp.MustCompile(`^\d+(_\d+)?$`)
	// objectPattern captures the id, the user, the cluster and the submission in the Object of a change.
	objectPattern = regexp.MustCompile(`^job (\d+(?:_\d+)?) of (\S+) on (\S+), submitted (\S+)$`)
)

// headroomObjectPrefix comes before the cluster in the Object of a change to the headroom.
const headroomObjectPrefix = "headroom on "

func (j Job) String() string {
	if j.ID == headroomID {
		return headroomObjectPrefix + j.Cluster
	}
	return fmt.Sprintf("job %s of %s on %s, submitted %s", j.ID, j.User, j.Cluster, FormatTime(j.Submitted))
}

// ParseJob reads the Object of a change, such as "job 12 of ann on east, submitted 2026-03-03T18:00:00Z".
func ParseJob(text string) (Job, error) {
	if cluster, ok := strings.CutPrefix(text, headroomObjectPrefix); ok && cluster != "" {
		return HeadroomOf(cluster), nil
	}
	if m := objectPattern.FindStringSubmatch(text); m != nil && !timeOf(m[4]).IsZero() {
		return Job{Cluster: m[3], ID: m[1], User: m[2], Submitted: timeOf(m[4])}, nil
	}
	return Job{}, fmt.Errorf("%q does not name a job of Slurm", text)
}

// Matches reports whether a record that was read at a cluster is of this job, and not of a later job with its id. A
// requeue, and a transfer to another cluster of a federation, each give the job a new time of submission.
func (j Job) Matches(r *record.Job, cluster string) bool {
	_, errNumber := strconv.Atoi(r.User) // slurmrestd may know a user by number only.
	// The job was requeued, or it was first submitted at another cluster.
	resubmitted := r.Restarts > 0 || r.Origin != "" && r.Origin != cluster
	return r.ID == j.ID && (r.User == j.User || errNumber == nil) &&
		(r.Submitted.Equal(j.Submitted) || resubmitted && r.Submitted.After(j.Submitted))
}

// ReservationName returns the name of the reservation that Dayahead makes for the job.
func (j Job) ReservationName() string { return reservationPrefix + j.ID }

// IsOwnReservation reports whether Dayahead made the reservation of that name.
func IsOwnReservation(reservation string) bool {
	return strings.HasPrefix(reservation, reservationPrefix)
}
