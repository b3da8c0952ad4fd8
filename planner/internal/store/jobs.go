package store

import (
	"context"
	"database/sql"
	"time"
)

// Job is what is remembered of a job in order to recognise it after a requeue or a restart. Times are kept in whole seconds.
type Job struct {
	Cluster, ID, Owner string
	// Submitted is when the job was first submitted, and Restarts how often it has been requeued.
	Submitted time.Time
	Restarts  int
	// Seen is when a read last listed the job.
	Seen time.Time
}

// Jobs returns all remembered jobs.
func (s *Store) Jobs(ctx context.Context) ([]Job, error) {
	var jobs []Job
	err := s.forEachRow(ctx, func(rows *sql.Rows) error {
		var j Job
		var submitted, seen int64
		err := rows.Scan(&j.Cluster, &j.ID, &j.Owner, &submitted, &j.Restarts, &seen)
		j.Submitted, j.Seen = time.Unix(submitted, 0).UTC(), time.Unix(seen, 0).UTC()
		jobs = append(jobs, j)
		return err
	}, `SELECT cluster, id, owner, submitted, restarts, seen FROM jobs`)
	return jobs, err
}

// PutJobs adds or replaces jobs.
func (s *Store) PutJobs(ctx context.Context, jobs []Job) error {
	return s.transactAsLeader(ctx, func(ctx context.Context, tx *sql.Tx) error {
		put, err := tx.PrepareContext(ctx, `INSERT INTO jobs (cluster, id, owner, submitted, restarts, seen)
			VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (cluster, id) DO UPDATE SET
			owner = excluded.owner, submitted = excluded.submitted, restarts = excluded.restarts, seen = excluded.seen`)
		if err != nil {
			return err
		}
		defer func() { _ = put.Close() }()
		for _, j := range jobs {
			_, err := put.ExecContext(ctx, withoutInvalidBytes(j.Cluster), withoutInvalidBytes(j.ID), withoutInvalidBytes(j.Owner), j.Submitted.Unix(), j.Restarts, j.Seen.Unix())
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// ForgetJobs drops the jobs that were last seen before a time.
func (s *Store) ForgetJobs(ctx context.Context, before time.Time) error {
	return s.execAsLeader(ctx, `DELETE FROM jobs WHERE seen < $1`, before.Unix())
}
