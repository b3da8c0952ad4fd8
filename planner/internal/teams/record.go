package teams

import (
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
)

// Record adds to the books the GPU-hours that jobs have used up to a read, and what the fleet's GPUs are doing at that moment.
//
// ended has an entry for each cluster whose read included the ended jobs. It lists the jobs that ended before
// the previous such read. Jobs that ended since are among the cluster's Jobs.
func Record(books *budget.Books, sharing *settings.Sharing, f *fleet.Fleet, ended map[string][]model.Observed) {
	books.Open(time.Duration(sharing.Window))
	for _, c := range f.Clusters {
		earlier, readEndedJobs := ended[c.Cluster]
		runs := make([]budget.Run, 0, len(earlier)+len(c.Jobs))
		for _, jobs := range [...][]model.Observed{earlier, c.Jobs} {
			for i := range jobs {
				if o := &jobs[i]; observed.GPUs(o) > 0 && (o.Phase != model.PhaseEnded || !o.Ended.IsZero()) {
					runs = append(runs, runOf(f, c, o, settings.IsShort(sharing, o)))
				}
			}
		}
		// The last argument says that runs has all the ended jobs. Unaccounted says that some may be missing.
		books.RecordRuns(c.Cluster, runs, f.Now, readEndedJobs && !c.Unaccounted)
		// Remember the cluster's size and shares, for [BudgetsOf] to use while the cluster cannot be read.
		remembered := books.Clusters[c.Cluster]
		remembered.GPUs = c.OwnGPUs()
		remembered.Shares = c.Shares
		books.Clusters[c.Cluster] = remembered
	}
	books.FinishRead(f.Now, sampleGPUs(f))
}

// runOf describes a job for the books. Only GPUs on the site's own nodes count, not rented ones. A job with a begin time
// counts as waiting from then, not from its submission.
func runOf(f *fleet.Fleet, c *fleet.Cluster, o *model.Observed, isShort bool) budget.Run {
	run := budget.Run{Job: c.StoredName(o.ID), Account: o.Account, Submitted: o.ID.Submitted, First: o.Restarts == 0}
	if o.NotBefore.After(run.Submitted) {
		run.Submitted = o.NotBefore
	}
	if o.Phase == model.PhaseEnded {
		run.Ended = o.Ended
	}
	for _, h := range o.Holds {
		node := c.Prefix + h.Node
		if p := f.PoolOf[node]; p != nil && !p.Cloud && o.Phase != model.PhaseWaiting {
			run.Started = o.Started
			run.GPUs += h.GPUs
			run.Pool = p.Name
			if isShort {
				run.ShortOn = append(run.ShortOn, node)
			}
		}
	}
	return run
}
