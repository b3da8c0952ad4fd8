package store

import (
	"context"
	"database/sql"
	"time"
)

// Request asks the planner's next step for something.
type Request struct{ Kind, Who string }

// AddRequest stores a request.
func (s *Store) AddRequest(ctx context.Context, r Request) error {
	return s.petition(ctx, func(ctx context.Context, tx *sql.Tx) error { return addRequests(ctx, tx, r) })
}

func addRequests(ctx context.Context, tx *sql.Tx, requests ...Request) error {
	for _, r := range requests {
		// One of a kind does for all, so none pile up while no sidecar takes them.
		if _, err := tx.ExecContext(ctx, `DELETE FROM requests WHERE kind = $1`, r.Kind); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO requests (kind, who) VALUES ($1, $2)`, r.Kind, text(r.Who)); err != nil {
			return err
		}
	}
	return nil
}

// TakeRequests removes all requests, and returns them.
func (s *Store) TakeRequests(ctx context.Context) ([]Request, error) {
	var requests []Request
	err := s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		rows, err := tx.QueryContext(ctx, `DELETE FROM requests RETURNING kind, who`)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var r Request
			if err := rows.Scan(&r.Kind, &r.Who); err != nil {
				return err
			}
			requests = append(requests, r)
		}
		return rows.Err()
	})
	return requests, err
}

// Signals are what other processes may have changed.
type Signals struct {
	Requested bool
	// LastWrite is the ID of the journal's last row.
	LastWrite int64
	// HaltedBy is empty unless steering is halted.
	HaltedBy string
	HaltedAt time.Time
}

// Signals takes one cheap query.
func (s *Store) Signals(ctx context.Context) (Signals, error) {
	var signals Signals
	var at int64
	err := s.db.QueryRowContext(s.patient(ctx), `SELECT EXISTS (SELECT 1 FROM requests), COALESCE((SELECT MAX(id) FROM journal), 0),
		COALESCE((SELECT who FROM halt), ''), COALESCE((SELECT at FROM halt), 0)`).
		Scan(&signals.Requested, &signals.LastWrite, &signals.HaltedBy, &at)
	signals.HaltedAt = time.Unix(at, 0).UTC()
	return signals, s.wrap(err)
}

// SetHalt halts steering in someone's name, or with an empty name resumes it. With that, it adds a request.
func (s *Store) SetHalt(ctx context.Context, who string, at time.Time, r Request) error {
	return s.petition(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO halt (id, who, at) VALUES (1, $1, $2)
			ON CONFLICT (id) DO UPDATE SET who = excluded.who, at = excluded.at`, text(who), at.Unix())
		if err != nil {
			return err
		}
		return addRequests(ctx, tx, r)
	})
}

// Switches returns, by cluster, when its dead-man switch runs.
func (s *Store) Switches(ctx context.Context) (map[string]time.Time, error) {
	switches := map[string]time.Time{}
	err := s.each(ctx, func(rows *sql.Rows) error {
		var cluster string
		var at int64
		err := rows.Scan(&cluster, &at)
		switches[cluster] = time.Unix(at, 0).UTC()
		return err
	}, `SELECT cluster, at FROM switches`)
	return switches, err
}

// PutSwitch notes when a cluster's dead-man switch runs.
func (s *Store) PutSwitch(ctx context.Context, cluster string, at time.Time) error {
	return s.exec(ctx, `INSERT INTO switches (cluster, at) VALUES ($1, $2)
		ON CONFLICT (cluster) DO UPDATE SET at = excluded.at`, text(cluster), at.Unix())
}
