package store

import (
	"context"
	"database/sql"
)

// CheckpointOwner identifies a job that has written a checkpoint. Submitted is in seconds since 1970.
type CheckpointOwner struct {
	Cluster, ID string
	Submitted   int64
}

// Checkpoints returns the site at which each job's last checkpoint lies.
func (s *Store) Checkpoints(ctx context.Context) (map[CheckpointOwner]string, error) {
	sites := map[CheckpointOwner]string{}
	err := s.forEachRow(ctx, func(rows *sql.Rows) error {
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
	return s.transactAsLeader(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for job, site := range sites {
			key := []any{withoutInvalidBytes(job.Cluster), withoutInvalidBytes(job.ID), job.Submitted}
			_, err := tx.ExecContext(ctx, `DELETE FROM checkpoints WHERE cluster = $1 AND id = $2 AND submitted = $3`, key...)
			if err == nil && site != "" {
				_, err = tx.ExecContext(ctx, `INSERT INTO checkpoints (cluster, id, submitted, site) VALUES ($1, $2, $3, $4)`, append(key, withoutInvalidBytes(site))...)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
