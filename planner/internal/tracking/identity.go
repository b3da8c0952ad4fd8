package tracking

import (
	"context"
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

const (
	// A job that has not been seen for forgetAfter is gone, and its id is free.
	forgetAfter = 7 * 24 * time.Hour
	// A sighting is noted only every noteEvery, so that a cycle writes few rows.
	noteEvery = 24 * time.Hour
)

// identities remembers each job's first submission, which a requeue resets in the scheduler.
type identities struct {
	known, unsaved map[[2]string]store.Job
	swept          time.Time
}

func (ids *identities) load(ctx context.Context, s *store.Store) error {
	if ids.known != nil {
		return nil
	}
	jobs, err := s.Jobs(ctx)
	if err != nil {
		return err
	}
	ids.known, ids.unsaved = map[[2]string]store.Job{}, map[[2]string]store.Job{}
	for _, job := range jobs {
		ids.known[[2]string{job.Cluster, job.ID}] = job
	}
	return nil
}

// restore returns a copy of a cluster's jobs, each with its first submission.
func (ids *identities) restore(cluster string, jobs []model.Observed, now time.Time) []model.Observed {
	jobs = slices.Clone(jobs)
	for i := range jobs {
		o := &jobs[i]
		o.ID.Cluster = cluster
		key := [2]string{cluster, o.ID.ID}
		before, known := ids.known[key]
		if known && requeued(before, o, now) {
			o.ID.Submitted = before.Submitted
		}
		job := store.Job{Cluster: cluster, ID: o.ID.ID, Owner: o.User, Submitted: o.ID.Submitted, Restarts: o.Restarts, Seen: now}
		if !known || job.Submitted.Unix() != before.Submitted.Unix() || job.Restarts != before.Restarts ||
			now.Sub(before.Seen) >= noteEvery {
			ids.known[key], ids.unsaved[key] = job, job
		}
	}
	return jobs
}

// requeued tells a job that was queued again from a new one with the same id.
func requeued(before store.Job, o *model.Observed, now time.Time) bool {
	return o.Restarts > 0 && o.Restarts >= before.Restarts && o.User == before.Owner &&
		o.ID.Submitted.Unix() > before.Submitted.Unix() && now.Sub(before.Seen) <= forgetAfter
}

// save writes what has changed. What fails is tried again the next time.
func (ids *identities) save(ctx context.Context, s *store.Store, now time.Time) error {
	if len(ids.unsaved) > 0 {
		if err := s.PutJobs(ctx, slices.Collect(maps.Values(ids.unsaved))); err != nil {
			return err
		}
		clear(ids.unsaved)
	}
	if now.Sub(ids.swept) < noteEvery {
		return nil
	}
	ids.swept = now
	cutoff := now.Add(-forgetAfter)
	maps.DeleteFunc(ids.known, func(_ [2]string, job store.Job) bool { return job.Seen.Before(cutoff) })
	return s.ForgetJobs(ctx, cutoff)
}
