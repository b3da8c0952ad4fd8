package history

import (
	"strings"
	"time"

	"dayahead/model"
)

// FromJobs makes a history of jobs that an adapter read. It leaves out those that have not ended, never started, or
// were submitted before since. format becomes [History.Format].
func FromJobs(format string, jobs []model.Observed, since time.Time, o Options) (History, error) {
	in := &reader{options: o, times: timeParser{zone: o.Zone, order: o.DateOrder}}
	for i := range jobs {
		job := &jobs[i]
		at := location{job: job.ID.ID}
		record := model.Record{
			ID:        job.ID.ID,
			Submitted: job.ID.Submitted,
			Started:   job.Started,
			GPUs:      job.GPUs,
			Nodes:     min(job.Nodes, job.GPUs),
			// Earlier is the work that the runs before the last have saved in checkpoints.
			Runtime: job.Earlier + max(0, job.Ended.Sub(job.Started)),
			Limit:   job.Limit,
			Team:    job.Account,
			User:    job.User,
			Name:    job.Name,
			Site:    job.ID.Cluster,
			QOS:     job.QOS,
			State:   strings.ToUpper(job.Status),

			Partition: strings.Join(job.Queues, ","),
			GPUType:   strings.Join(job.GPUTypes, ","),
		}
		switch {
		case job.Phase != model.PhaseEnded:
			in.skip(at, "job that has not ended")
		case job.ID.Submitted.Before(since):
			in.skip(at, "job submitted before the time asked for")
		case job.Started.IsZero():
			in.skip(at, neverStarted)
		default:
			in.setFromTags(at, job.Tags, len(job.TagFaults) > 0, &record)
			if err := in.keep(at, record); err != nil {
				return History{}, err
			}
		}
	}
	return collect(in.finish(format))
}
