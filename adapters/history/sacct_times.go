package history

import (
	"cmp"
	"strings"
)

// setRunTimes sets a run's submission, start, end and elapsed time from its row.
//
// When clocks go back, a time such as 02:30 happens twice, so it has an early and a late reading, and is called
// repeated. Three things choose between the readings: the run's elapsed time, the order of submission, start and end,
// and the fact that Slurm gives out ids in the order of submission. If none decides, the early reading is taken.
// previous is a run of the job in the row above.
func (in *reader) setRunTimes(c *cellParser, current, previous *run) {
	submit := requiredCell(c, in.times.parse, "submit")
	start := optionalCell(c, in.times.parse, "start")
	end := optionalCell(c, in.times.parse, "end")
	suspended := optionalCell(c, parseSlurmDuration, "suspended")
	current.Runtime = cmp.Or(optionalCell(c, sacctNumbers.duration, "elapsedraw"), optionalCell(c, parseSlurmDuration, "elapsed"))
	hasElapsed := !isAbsent(c.get("elapsedraw")) || !isAbsent(c.get("elapsed"))
	// If the end has only one reading, counting back from it tells which reading of the start is meant.
	if hasElapsed && !end.early.IsZero() && start.repeated() && !end.repeated() {
		start = exactly(start.notBefore(end.early.Add(-current.Runtime - suspended - elapsedTolerance)))
	}
	// A run that started and ended in the repeated hour may span the change of the clocks. It does if its elapsed
	// time fits the early start and the late end.
	spansChange := (end.late.Sub(start.early) - current.Runtime - suspended).Abs() < elapsedTolerance
	if hasElapsed && start.repeated() && end.repeated() && spansChange {
		start = exactly(start.early)
	}
	// Whether a job with a lower id was submitted between the two readings. This job came after that one, so the late
	// reading is meant.
	earlyBreaksIDOrder := jobNumber(previous.ID) < jobNumber(current.ID) &&
		previous.Submitted.After(submit.early) && !previous.Submitted.After(submit.late)
	switch {
	case !submit.repeated():
	// The job started before the late reading of its submission, so the early one is meant.
	case !start.late.IsZero() && start.late.Before(submit.late):
		submit = exactly(submit.early)
	case earlyBreaksIDOrder:
		submit = exactly(submit.late)
	}
	current.Submitted = submit.early
	current.Started = start.notBefore(current.Submitted)
	current.ended = end.notBefore(current.Started.Add(current.Runtime))
	current.guessedHour = submit.repeated() || start.repeated() && current.Started.Equal(start.early)
	// Without a column Start, an elapsed time shows that the job ran.
	current.ran = !current.Started.IsZero() || !c.has("start") && current.Runtime > 0
	if !hasElapsed && current.ran && current.ended.After(current.Started) {
		current.Runtime = min(maxDuration, max(0, current.ended.Sub(current.Started)-suspended))
	}
	// Without a state, a job that started and has no end is still running.
	if current.State == "" && current.ran && c.has("end") && current.ended.IsZero() {
		current.State = "RUNNING"
	}
}

// jobNumber returns the number that an id begins with: 12 for "12_3".
func jobNumber(id string) int {
	return atoi(id[:len(id)-len(strings.TrimLeft(id, "0123456789"))])
}
