package store

import (
	"context"
	"database/sql"
	"time"
)

// CopyState is how far a copy has come.
type CopyState string

// The states of a copy.
const (
	CopyQueued  CopyState = "queued"
	CopyRunning CopyState = "running"
	CopyDone    CopyState = "done"
	CopyFailed  CopyState = "failed"
)

// Copy is one dataset's way to one site.
type Copy struct {
	Dataset, Site string
	State         CopyState
	// Since is when it came into its state or, if it is queued, when it may begin.
	Since time.Time
	// Failures counts the attempts that failed, and Cause is why the last did.
	Failures int
	Cause    string
}

// Copies returns all copies, oldest first.
func (s *Store) Copies(ctx context.Context) ([]Copy, error) {
	var copies []Copy
	err := s.each(ctx, func(rows *sql.Rows) error {
		var c Copy
		var since int64
		err := rows.Scan(&c.Dataset, &c.Site, &c.State, &since, &c.Failures, &c.Cause)
		c.Since = time.Unix(since, 0).UTC()
		copies = append(copies, c)
		return err
	}, `SELECT dataset, site, state, since, failures, cause FROM copies ORDER BY since, dataset, site`)
	return copies, err
}

// PutCopy adds or replaces a copy.
func (s *Store) PutCopy(ctx context.Context, c Copy) error {
	return s.exec(ctx, `INSERT INTO copies (dataset, site, state, since, failures, cause)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (dataset, site) DO UPDATE SET
		state = excluded.state, since = excluded.since, failures = excluded.failures, cause = excluded.cause`,
		c.Dataset, c.Site, string(c.State), c.Since.Unix(), c.Failures, text(c.Cause))
}

// CheckpointOwner identifies a job. Submitted is in seconds since 1970.
type CheckpointOwner struct {
	Cluster, ID string
	Submitted   int64
}

// Checkpoints returns the site of each job's checkpoint.
func (s *Store) Checkpoints(ctx context.Context) (map[CheckpointOwner]string, error) {
	sites := map[CheckpointOwner]string{}
	err := s.each(ctx, func(rows *sql.Rows) error {
		var job CheckpointOwner
		var site string
		err := rows.Scan(&job.Cluster, &job.ID, &job.Submitted, &site)
		sites[job] = site
		return err
	}, `SELECT cluster, id, submitted, site FROM checkpoints`)
	return sites, err
}

// MoveCheckpoints sets the sites of some jobs' checkpoints. An empty site forgets the job.
func (s *Store) MoveCheckpoints(ctx context.Context, sites map[CheckpointOwner]string) error {
	return s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for job, site := range sites {
			key := []any{text(job.Cluster), text(job.ID), job.Submitted}
			_, err := tx.ExecContext(ctx, `DELETE FROM checkpoints WHERE cluster = $1 AND id = $2 AND submitted = $3`, key...)
			if err == nil && site != "" {
				_, err = tx.ExecContext(ctx, `INSERT INTO checkpoints (cluster, id, submitted, site) VALUES ($1, $2, $3, $4)`, append(key, text(site))...)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
