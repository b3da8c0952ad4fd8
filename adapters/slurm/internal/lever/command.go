package lever

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"dayahead/model"
)

// Command returns the words of the command that makes a change, or none if Slurm need not be told.
func Command(job Job, c model.Change, now time.Time) []string {
	switch {
	case c.Field == Signal:
		return []string{"scancel", "--batch", "--signal=" + c.New, job.ID}
	case c.Field == Headroom:
		return headroomCommand(job, c, now)
	case c.Field == Booking && c.New == "":
		return deletion(job.Reservation())
	case c.Field == Booking:
		// FLEX keeps Slurm from killing the job when the window closes, and NO_HOLD_JOBS_AFTER from holding it.
		w, flags := windowOf(c.New), "Flags=FLEX,NO_HOLD_JOBS_AFTER,IGNORE_JOBS"
		if w.Overlap {
			flags += ",OVERLAP"
		}
		return []string{
			"scontrol", "create", "reservation=" + job.Reservation(), "StartTime=" + moment(w.From, now), "EndTime=" + moment(w.Until, time.Time{}),
			"Nodes=" + strings.Join(w.Hosts(), ","), "Users=" + job.User, flags,
		}
	}
	if settings := settingsOf(c, now); len(settings) > 0 {
		return Update(job, settings...)
	}
	return nil
}

func deletion(reservation string) []string {
	return []string{"scontrol", "delete", "reservation=" + reservation}
}

// Update returns the command that changes settings of a job.
func Update(job Job, settings ...string) []string {
	return append([]string{"scontrol", "update", "job=" + job.ID}, settings...)
}

func settingsOf(c model.Change, now time.Time) []string {
	switch c.Field {
	case StartTime:
		return []string{"StartTime=" + moment(timeOf(c.New), now)}
	case Placement:
		return PlaceOf(c.New).settings(PlaceOf(c.Old))
	}
	return []string{c.Field + "=" + c.New}
}

// moment writes a time as an epoch, which has no zone to get wrong.
func moment(t, now time.Time) string {
	if !t.After(now) {
		return "now"
	}
	return fmt.Sprintf("uts%d", t.Unix())
}

// Needed reports whether Slurm must be told of a change. A start time that has passed needs no undoing.
func (v *View) Needed(c model.Change) bool {
	if c.Field != StartTime || timeOf(c.New).After(v.Now) {
		return true
	}
	return v.Deferred() && (c.New != "" || timeOf(c.Old).Equal(v.Record.Eligible))
}

// Takes reports whether Slurm accepts a change in the job's present phase.
func (v *View) Takes(c model.Change) bool {
	waitingOnly := c.Field == Placement && len(settingsOf(c, v.Now)) > 0 || c.Field == StartTime && timeOf(c.New).After(v.Now)
	return !waitingOnly || v.Queuing()
}

var plainWord = regexp.MustCompile(`^[\w=,:./+@%-]+$`)

// Line joins words into a line for a shell.
func Line(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
