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

// Start returns the submission with which a history's lead-in ends, or the first submission if it has none. A lead-in has
// far fewer submissions than the rest, and no job ends in it. A few stray jobs long before all others count as one
// too. The records must be in order of submission.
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
	for before, at := range submissions {
		length := at.Sub(first)
		noJobEnded := length >= minLeadIn && !at.After(firstEnd)
		onlyStrays := length >= minStrayLeadIn && float64(before) <= max(fewStrays, maxStrayShare*float64(len(submissions)))
		// lacking is how many more submissions this lead-in could have and still be sparse. It grows up to the true
		// start, and falls from there.
		lacking := sparseShare*perHour*length.Hours() - float64(before)
		if lacking > mostLacking && (noJobEnded || onlyStrays) {
			start = at
			mostLacking = lacking
		}
	}
	return start
}

// distinctSubmissions returns each time of submission once, so that an array of any size counts as one job.
func distinctSubmissions(records []model.Record) []time.Time {
	var times []time.Time
	for i := range records {
		if i == 0 || !records[i].Submitted.Equal(records[i-1].Submitted) {
			times = append(times, records[i].Submitted)
		}
	}
	return times
}

// firstRealEnd returns the earliest end of a job that has a real start and has ended, or the zero time.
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
