package window

import (
	"cmp"
	"fmt"
	"time"

	"dayahead/model"
)

// Begin returns the records for a replay that is measured from a time, and a note if that changed any. It overwrites
// records.
//
// The jobs that were submitted earlier rebuild the cluster as it was then. Those that ran come two seconds before,
// with the run time that they had left, and those that waited come one second before. Those that had ended are left
// out. A job without a real start is taken to have started at once.
func Begin(records []model.Record, from time.Time) (kept []model.Record, notes []string) {
	first := records[0]
	second := from.Truncate(time.Second)
	var running, waiting, ended int
	kept = records[:0]
	for _, r := range records {
		done := from.Sub(cmp.Or(r.Started, r.Submitted))
		switch {
		case !r.Submitted.Before(from):
		case done >= r.Runtime:
			ended++
			continue
		case done > 0:
			running++
			r.Submitted = second.Add(-2 * time.Second)
			if !r.Started.IsZero() {
				r.Started = r.Submitted
			}
			r.Runtime -= done
			if r.Limit > 0 {
				r.Limit = max(r.Limit-done, r.Runtime)
			}
		default:
			waiting++
			r.Submitted = second.Add(-time.Second)
		}
		kept = append(kept, r)
	}
	if first.Submitted.Before(from) {
		notes = append(notes, fmt.Sprintf("the replay begins at %s, %.1f days after the first submission (job %s); "+
			"of the earlier jobs, %d running and %d waiting then are carried over, and %d that had ended are left out; --from sets another time",
			from.Format(time.RFC3339), from.Sub(first.Submitted).Hours()/24, first.ID, running, waiting, ended))
	}
	return kept, notes
}
