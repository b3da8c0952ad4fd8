package store

import (
	"context"
	"database/sql"
	"time"
)

// Switches returns, by cluster, when its dead-man switch will take Dayahead's writes back, unless it is put off before then.
// The time is zero for a switch that was removed.
func (s *Store) Switches(ctx context.Context) (map[string]time.Time, error) {
	switches := map[string]time.Time{}
	err := s.forEachRow(ctx, func(rows *sql.Rows) error {
		var cluster string
		var at int64
		err := rows.Scan(&cluster, &at)
		switches[cluster] = time.Unix(at, 0).UTC()
		return err
	}, `SELECT cluster, at FROM switches`)
	return switches, err
}

// PutSwitch notes when a cluster's dead-man switch will run.
func (s *Store) PutSwitch(ctx context.Context, cluster string, at time.Time) error {
	return s.execAsLeader(ctx, `INSERT INTO switches (cluster, at) VALUES ($1, $2)
		ON CONFLICT (cluster) DO UPDATE SET at = excluded.at`, withoutInvalidBytes(cluster), at.Unix())
}
