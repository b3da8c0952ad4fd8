// Package timerange splits a query of Slurm's accounting that slurmdbd refuses as too long. MaxQueryTimeRange in
// slurmdbd.conf binds every user but the operators. slurmrestd does not tell the setting, so [Ask] finds it by trying.
package timerange

import (
	"fmt"
	"strings"
	"time"
)

// Range is the time that one query covers. A zero Until means up to now.
type Range struct{ From, Until time.Time }

// Start returns the range's start as sacct and slurmrestd take it. "uts" marks seconds since 1970, which no zone or
// clock change can shift.
func (r Range) Start() string { return fmt.Sprintf("uts%d", max(1, r.From.Unix())) }

// End is like [Range.Start], for the range's end.
func (r Range) End() string {
	if r.Until.IsZero() {
		return "now"
	}
	return fmt.Sprintf("uts%d", r.Until.Unix())
}

// Refused reports whether a message has one of the two errors of slurmdbd that a shorter range mends. They are
// ESLURM_DB_QUERY_TOO_WIDE and ESLURM_RESULT_TOO_LARGE.
func Refused(message string) bool {
	return strings.Contains(message, "Too wide of a date range") || strings.Contains(message, "Query result exceeds size limit")
}

// Ask calls query for ranges that cover the time since from, the earliest first. It begins with one range, and halves
// the length whenever query's error is [Refused]. Under a cap of 5 days, 14 days take 2 refusals and 4 answers.
//
// Each range begins where the last ended, so no job is lost. Slurm lists a run in every range that it touches, so the
// caller must drop repeats.
func Ask(from time.Time, query func(Range) error) error {
	now := time.Now()
	whole := now.Sub(from)
	length := whole
	for {
		r := Range{From: from}
		if from.Add(length).Before(now) {
			r.Until = from.Add(length)
		}
		err := query(r)
		switch {
		case err == nil && r.Until.IsZero():
			return nil
		case err == nil:
			from = r.Until
		case !Refused(err.Error()):
			return err
		case length <= max(minLength, whole/maxRanges):
			return fmt.Errorf("%w; even %s at a time is too long, so ask for a shorter time or as an operator, "+
				"or raise MaxQueryTimeRange in slurmdbd.conf", err, length.Round(time.Second))
		default:
			length = (length + 1) / 2 // Rounding up keeps a sliver from being left at the end.
		}
	}
}
