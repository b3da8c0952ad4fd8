package history

import (
	"fmt"
	"time"

	"dayahead/model"
)

// A record is stale if slurmdbd missed the end of the job, so that its run time goes on growing. Slurm calls that a
// runaway job. One such record can hold its GPUs through a whole replay.

// cutIfStale cuts a run to its time limit, if it is further past the limit than a real run gets.
func (c *collector) cutIfStale(r *model.Record) {
	allowed := maxOverrunOnceEnded
	if r.Running() {
		allowed = maxOverrunWhileRunning
	}
	if r.Limit == 0 || r.Runtime <= r.Limit+allowed {
		return
	}
	c.countStale(r, fmt.Sprintf("%.0f days into a limit of %s, cut to its limit", days(r.Runtime), model.Duration(r.Limit)), false)
	r.Runtime = r.Limit
}

// skipIfStale leaves out a running job without a time limit, if it has run far longer than any job that ended. It
// reports whether it did.
func (c *collector) skipIfStale(r *model.Record) bool {
	if !r.Running() || r.Limit > 0 || c.longestEnded == 0 || r.Runtime < minStaleRuntime || r.Runtime/staleFactor < c.longestEnded {
		return false
	}
	c.countStale(r, fmt.Sprintf("running for %.0f days with no limit", days(r.Runtime)), true)
	return true
}

// countStale notes a stale record. skipped says that the record is left out, and not cut to its limit. The first
// maxStaleNotes records get a note each, with the detail, so that a person can look them up.
func (c *collector) countStale(r *model.Record, detail string, skipped bool) {
	c.stale++
	at := location{job: r.ID}
	if c.stale > maxStaleNotes {
		c.count(at, "further stale record", skipped)
		return
	}
	text := "stale record, " + detail + `; "sacctmgr show runawayjobs" mends those that still run`
	c.notes = append(c.notes, Note{Skipped: skipped, Text: text, Count: 1, First: at.String()})
}

func days(d time.Duration) float64 { return d.Hours() / 24 }
