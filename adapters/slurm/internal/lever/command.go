package lever

import (
	"fmt"
	"strings"
	"time"

	"dayahead/model"
)

// Command returns the words of the main command that makes a change, or nil if Slurm need not be told. [Commands]
// adds the deletion that must come before some.
func Command(job Job, c model.Change, now time.Time) []string {
	switch {
	case c.Field == Signal:
		// With --batch, only the job's batch script gets the signal.
		return []string{"scancel", "--batch", "--signal=" + c.New, job.ID}
	case c.Field == Headroom:
		return headroomCommand(job, c, now)
	case c.Field == ReservationWindow && c.New == "":
		return deleteReservationCommand(job.ReservationName())
	case c.Field == ReservationWindow:
		// FLEX keeps Slurm from killing the job when the window closes, and NO_HOLD_JOBS_AFTER from holding it.
		// IGNORE_JOBS lets the reservation take nodes on which jobs still run.
		w := windowOf(c.New)
		flags := "Flags=FLEX,NO_HOLD_JOBS_AFTER,IGNORE_JOBS"
		if w.Overlap {
			flags += ",OVERLAP"
		}
		return []string{
			"scontrol", "create", "reservation=" + job.ReservationName(),
			"StartTime=" + slurmTime(w.From, now), "EndTime=" + slurmTime(w.Until, time.Time{}),
			"Nodes=" + strings.Join(w.Hosts(), ","), "Users=" + job.User, flags,
		}
	}
	if settings := settingsOf(c, now); len(settings) > 0 {
		return UpdateCommand(job, settings...)
	}
	return nil
}

func deleteReservationCommand(reservation string) []string {
	return []string{"scontrol", "delete", "reservation=" + reservation}
}

// UpdateCommand returns the command that changes settings of a job.
func UpdateCommand(job Job, settings ...string) []string {
	return append([]string{"scontrol", "update", "job=" + job.ID}, settings...)
}

// settingsOf returns the settings for "scontrol update job=…" that make a change.
func settingsOf(c model.Change, now time.Time) []string {
	switch c.Field {
	case StartTime:
		return []string{"StartTime=" + slurmTime(timeOf(c.New), now)}
	case Placement:
		return PlaceOf(c.New).settingsFrom(PlaceOf(c.Old))
	}
	return []string{c.Field + "=" + c.New}
}

// slurmTime writes a time for scontrol: "now" if t has come, and otherwise seconds since 1970, which have no zone to
// get wrong. A caller that passes the zero time as now gets seconds for any real t.
func slurmTime(t, now time.Time) string {
	if !t.After(now) {
		return "now"
	}
	return fmt.Sprintf("uts%d", t.Unix())
}

// NeedsCommand reports whether Slurm must be told of a change. It must, except for some changes that free a job to
// start by removing its start time or setting a past one:
//   - The job is free to start already.
//   - The change removes a start time, but the job now waits for a different time.
func (v *View) NeedsCommand(c model.Change) bool {
	if c.Field != StartTime || timeOf(c.New).After(v.Now) {
		return true
	}
	return v.NotYetEligible() && (c.New != "" || timeOf(c.Old).Equal(v.Record.Eligible))
}

// Accepts reports whether Slurm accepts a change in the job's present phase. A placement and a hold need a job that
// waits.
func (v *View) Accepts(c model.Change) bool {
	waitingOnly := c.Field == Placement && len(settingsOf(c, v.Now)) > 0 ||
		c.Field == StartTime && timeOf(c.New).After(v.Now)
	return !waitingOnly || v.WaitingOrStopping()
}

// Commands returns the commands that make a change, in order. A reservation is replaced by deleting it first.
func Commands(job Job, c model.Change, now time.Time) [][]string {
	command := Command(job, c, now)
	switch {
	case command == nil:
		return nil
	case replacesReservation(c), MustReplaceHeadroom(c, now):
		return [][]string{deleteReservationCommand(job.ReservationName()), command}
	}
	return [][]string{command}
}

// replacesReservation reports whether a change gives a job another reservation in place of the one that it has.
func replacesReservation(c model.Change) bool {
	return c.Field == ReservationWindow && c.Old != "" && c.New != ""
}
