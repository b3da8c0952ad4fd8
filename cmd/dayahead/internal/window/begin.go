package window

import (
	"cmp"
	"fmt"
	"time"

	"dayahead/model"
)

// Begin returns the records for a replay that is measured from the time from, and a note for the user if any job was
// submitted earlier. records must be in order of submission, and not empty. kept reuses their memory, and may be out of order.
//
// The jobs that were submitted before from are changed, so that the replay finds the cluster as it was at that time:
//   - A job that was running is submitted two seconds before from, with the run time that it had left.
//   - A job that was waiting is submitted one second before from, and so after the running jobs.
//   - A job that had ended is left out.
//
// A job whose start the history does not give is taken to have started when it was submitted.
func Begin(records []model.Record, from time.Time) (kept []model.Record, notes []string) {
	first := records[0]
	fromSecond := from.Truncate(time.Second)
	var running, waiting, ended int
	kept = records[:0]
	for _, r := range records {
		// ranFor is negative for a job that started after from.
		ranFor := from.Sub(cmp.Or(r.Started, r.Submitted))
		switch {
		case !r.Submitted.Before(from):
		case ranFor >= r.Runtime:
			ended++
			continue
		case ranFor > 0:
			running++
			r.Submitted = fromSecond.Add(-2 * time.Second)
			if !r.Started.IsZero() {
				r.Started = r.Submitted
			}
			r.Runtime -= ranFor
			if r.Limit > 0 {
				r.Limit = max(r.Limit-ranFor, r.Runtime)
			}
		default:
			waiting++
			r.Submitted = fromSecond.Add(-time.Second)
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
