package translate

import (
	"cmp"
	"slices"
	"time"

	"dayahead/adapters/slurm/internal/record"
)

// mergeRecords returns one record for each job, in the order of ids. It leaves out the jobs that went to another
// cluster. Of the ended jobs, it leaves out those that ended before endedSince, and those whose record could not be
// read in full.
//
// A job may have a record from slurmctld, and one from accounting for each run. The latest record is kept, with the
// first submission and the number of requeues from all of them.
func mergeRecords(records []record.Job, endedSince time.Time) []record.Job {
	// A federation's origin keeps a revoked record of a job that went elsewhere.
	records = slices.DeleteFunc(slices.Clone(records), func(j record.Job) bool { return hasAny(j.States, "REVOKED") })
	// Of two records with one submission, slurmctld's knows more than accounting's. It sorts last, and so is kept.
	accountedFirst := func(j record.Job) int {
		if j.Accounted {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(records, func(a, b record.Job) int {
		return cmp.Or(
			compareNames(a.ID, b.ID),
			a.Submitted.Compare(b.Submitted),
			cmp.Compare(accountedFirst(a), accountedFirst(b)),
		)
	})
	var jobs []record.Job
	var previous *record.Job
	for i := range records {
		job := records[i]
		if previous != nil && sameJob(previous, &job) {
			earlier := jobs[len(jobs)-1]
			if job.Accounted && job.Submitted.After(previous.Submitted) {
				earlier.Restarts++ // Each further submission in accounting is a requeue.
			}
			job.Submitted = earlier.Submitted
			job.Restarts = max(job.Restarts, earlier.Restarts)
			jobs = jobs[:len(jobs)-1]
		}
		jobs = append(jobs, job)
		previous = &records[i]
	}
	return slices.DeleteFunc(jobs, func(j record.Job) bool {
		return hasEnded(&j) &&
			(j.Ended.Before(endedSince) || j.Fault != "")
	})
}

// sameJob reports whether two records are of one job, and not of two jobs that got the same id. They are if they have
// the same submission, or if the earlier one is from slurmctld, which never has two jobs of one id. They also are if
// the same user submitted the later one about when the earlier one ended, since that is how a requeue looks.
func sameJob(earlier, later *record.Job) bool {
	if earlier.ID != later.ID || earlier.Tasks != later.Tasks {
		return false
	}
	return earlier.Submitted.Equal(later.Submitted) || !earlier.Accounted ||
		earlier.User == later.User && later.Submitted.Sub(earlier.Ended).Abs() < requeueGap
}
