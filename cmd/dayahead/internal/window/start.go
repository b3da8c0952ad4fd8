// Package window finds the time that a history covers in full, and begins its replay there.
//
// "sacct --starttime" also lists the jobs that were submitted earlier and had not ended by then. Their time, the lead-in,
// lacks all the jobs that did end, so a replay that measured it would show a nearly idle cluster. An export does not
// say what its start time was. [Start] infers it, and [Begin] moves the jobs of the lead-in there.
package window

import (
	"time"

	"dayahead/model"
)

// Start returns the time of the first submission after a history's lead-in, or of the very first if there is no lead-in.
// A lead-in has far fewer submissions per hour than the rest. Besides, either no job ends in it, or it has only a few stray
// jobs long before all others. The records must be in order of submission, and not empty.
func Start(records []model.Record) time.Time {
	submissions := distinctSubmissions(records)
	first := submissions[0]
	// The usual rate is that of the later half.
	laterHalf := submissions[len(submissions)/2:]
	if len(laterHalf) < 2 {
		return first
	}
	perHour := float64(len(laterHalf)-1) / laterHalf[len(laterHalf)-1].Sub(laterHalf[0]).Hours()
	firstEnd := firstRealEnd(records)
	start := first
	mostLacking := 0.0
	// Try each submission as the end of the lead-in. before is the number of submissions in that lead-in.
	for before, at := range submissions {
		length := at.Sub(first)
		noJobEnded := length >= minLeadIn && !at.After(firstEnd)
		onlyStrays := length >= minStrayLeadIn && float64(before) <= max(fewStrays, maxStrayShare*float64(len(submissions)))
		// lacking is how many more submissions this lead-in could have and still be below sparseShare of the usual rate.
		// At a usual 30 an hour, a lead-in of 10 hours with 4 submissions lacks 100 - 4 = 96. The number grows while
		// submissions are rare and falls once they come at the usual rate, so its peak is where the export begins.
		lacking := sparseShare*perHour*length.Hours() - float64(before)
		if lacking > mostLacking && (noJobEnded || onlyStrays) {
			start = at
			mostLacking = lacking
		}
	}
	return start
}

// distinctSubmissions returns each time of submission once, so that a job array of any size counts as one job.
func distinctSubmissions(records []model.Record) []time.Time {
	var times []time.Time
	for i := range records {
		if i == 0 || !records[i].Submitted.Equal(records[i-1].Submitted) {
			times = append(times, records[i].Submitted)
		}
	}
	return times
}

// firstRealEnd returns the earliest end among the jobs that have ended and whose start the history gives, or the zero time.
func firstRealEnd(records []model.Record) (first time.Time) {
	for i := range records {
		r := &records[i]
		end := r.Started.Add(r.Runtime)
		if !r.Started.IsZero() && !r.Running() && (first.IsZero() || end.Before(first)) {
			first = end
		}
	}
	return first
}
