package lever

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/internal/shell"
	"dayahead/model"
)

// undoFunctions is the head of the script, which defines the shell functions that undoLine calls:
//   - job ID USER SUBMITTED picks the job for the later calls, and fails if the id is now another job's.
//   - is FIELD VALUE and lists FIELD A,B test a field of the job, and factor N tests its site factor.
//   - update SETTING… changes the job. begin SETTING does too, and also resets an accrue time that lies after the new
//     start time.
//   - window NAME END NODES [START] tests a reservation, and remove NAME deletes it.
//
//go:embed undo.sh
var undoFunctions string

// undoOrder is the order in which the script takes back the fields. A job's placement is restored before the job is
// free to start. Its start time is restored before its site factor is compared, since Slurm shows the site factor
// only for a job that is free to start.
var undoOrder = []string{Headroom, ReservationWindow, Placement, StartTime, Nice, SiteFactor}

// UndoScript returns the shell script of the dead-man switch, which takes back the changes to one cluster. It
// returns "" if there is nothing to take back. The same changes in any order give the same script. The script looks
// for Slurm's tools in binDir too.
func UndoScript(changes []model.Change, cluster, binDir string) (string, error) {
	lines := map[string][]string{}
	for _, c := range changes {
		// Once marks a change that cannot be taken back, such as a pause.
		if c.Once || c.Old == c.New {
			continue
		}
		job, err := CheckChange(c)
		if err != nil {
			return "", err
		}
		if line := undoLine(job, c); line != "" && job.Cluster == cluster {
			lines[c.Field] = append(lines[c.Field], line)
		}
	}
	var all []string
	for _, field := range undoOrder {
		all = append(all, sortedSet(lines[field])...)
	}
	if len(all) == 0 {
		return "", nil
	}
	if binDir != "" {
		all = slices.Insert(all, 0, "PATH=$PATH:"+shell.Line(binDir))
	}
	return undoFunctions + strings.Join(all, "\n") + "\nexit 0\n", nil
}

// undoLine returns the script's line for one change, or "" if there is nothing to take back. The line checks that
// the id is still this job's and that the field still has Dayahead's value, and only then restores the old value. A
// binding needs no line, since the line for its reservation removes it.
func undoLine(job Job, c model.Change) string {
	epoch := func(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }
	steps := []string{shell.Line("job", job.ID, job.User, epoch(job.Submitted))}
	addStep := func(words ...string) { steps = append(steps, shell.Line(words...)) }
	// The zero time as the present keeps an old start time from being written as "now", whenever the script is made.
	restore := settingsOf(model.Change{Field: c.Field, Old: c.New, New: c.Old}, time.Time{})
	switch {
	case c.New == "" || len(restore) == 0 || c.Field == ReservationBinding || c.Field == Signal:
		return ""
	case c.Field == Headroom:
		w := windowOf(c.New)
		name := job.ReservationName()
		return shell.Line("window", name, epoch(w.Until), strings.Join(w.Hosts(), ","), epoch(w.From)) + " && remove " + name
	case c.Field == ReservationWindow:
		w := windowOf(c.New)
		name := job.ReservationName()
		// The job is unbound first. The reservation is removed even if the job is gone or was not bound.
		return fmt.Sprintf("if %s; then %s && is Reservation %s && update Reservation=; remove %[3]s; fi",
			shell.Line("window", name, epoch(w.Until), strings.Join(w.Hosts(), ",")), steps[0], name)
	case c.Field == StartTime:
		addStep("is", "EligibleTime", epoch(timeOf(c.New)))
		addStep("begin", restore[0])
		return strings.Join(steps, " && ")
	case c.Field == Placement:
		to := PlaceOf(c.New)
		addStep("lists", "Partition", strings.Join(to.Partitions, ","))
		addStep("is", "Feature", to.Features)
		if to.Clusters != nil {
			addStep("lists", "SiblingsViable", strings.Join(to.Clusters, ","))
		}
	case c.Field == Nice:
		addStep("is", "Nice", c.New)
	case c.Field == SiteFactor:
		addStep("factor", c.New)
	}
	addStep(append([]string{"update"}, restore...)...)
	return strings.Join(steps, " && ")
}
