package tracking

import (
	"context"
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

// schedulerID is a job's ID in its cluster. Unlike observed.Key it has no submit time, and so stays the same over a requeue.
type schedulerID struct{ cluster, id string }

// identities remembers when each job was first submitted. A scheduler resets the submit time when it requeues a job, and the
// job would then look like a new one, and lose its age and any deadline that counts from its submission.
type identities struct {
	// known has every remembered job, and is nil before load. unsaved has the entries that the store still lacks.
	known, unsaved map[schedulerID]store.Job
	// prunedAt is when jobs that are gone were last deleted.
	prunedAt time.Time
}

// load fetches the jobs from the store, unless an earlier call has.
func (ids *identities) load(ctx context.Context, s *store.Store) error {
	if ids.known != nil {
		return nil
	}
	jobs, err := s.Jobs(ctx)
	if err != nil {
		return err
	}
	ids.known = map[schedulerID]store.Job{}
	ids.unsaved = map[schedulerID]store.Job{}
	for _, job := range jobs {
		ids.known[schedulerID{job.Cluster, job.ID}] = job
	}
	return nil
}

// restore returns a copy of a cluster's jobs in which each has the cluster's name and its first submit time. It also
// remembers the jobs that are new or have changed.
func (ids *identities) restore(cluster string, jobs []model.Observed, now time.Time) []model.Observed {
	jobs = slices.Clone(jobs)
	for i := range jobs {
		o := &jobs[i]
		o.ID.Cluster = cluster
		key := schedulerID{cluster, o.ID.ID}
		before, known := ids.known[key]
		if known && wasRequeued(before, o, now) {
			o.ID.Submitted = before.Submitted
		}
		job := store.Job{Cluster: cluster, ID: o.ID.ID, Owner: o.User, Submitted: o.ID.Submitted, Restarts: o.Restarts, Seen: now}
		if !known || job.Submitted.Unix() != before.Submitted.Unix() || job.Restarts != before.Restarts ||
			now.Sub(before.Seen) >= recordSeenEvery {
			ids.known[key] = job
			ids.unsaved[key] = job
		}
	}
	return jobs
}

// wasRequeued reports whether o is the remembered job, queued again, and not a new job that was given the same ID.
func wasRequeued(before store.Job, o *model.Observed, now time.Time) bool {
	return o.Restarts > 0 && o.Restarts >= before.Restarts && o.User == before.Owner &&
		o.ID.Submitted.Unix() > before.Submitted.Unix() && now.Sub(before.Seen) <= forgetAfter
}

// save stores the entries that have changed; after a failure, the next call tries them again. Once in recordSeenEvery it
// also deletes the jobs that have not been seen for forgetAfter.
func (ids *identities) save(ctx context.Context, s *store.Store, now time.Time) error {
	if len(ids.unsaved) > 0 {
		if err := s.PutJobs(ctx, slices.Collect(maps.Values(ids.unsaved))); err != nil {
			return err
		}
		clear(ids.unsaved)
	}
	if now.Sub(ids.prunedAt) < recordSeenEvery {
		return nil
	}
	ids.prunedAt = now
	cutoff := now.Add(-forgetAfter)
	maps.DeleteFunc(ids.known, func(_ schedulerID, job store.Job) bool { return job.Seen.Before(cutoff) })
	return s.ForgetJobs(ctx, cutoff)
}
