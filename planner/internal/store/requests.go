package store

import (
	"context"
	"database/sql"
	"time"
)

// Request is a message from any process to the leading planner, which acts on it at its next step. Kind says what is asked
// for, and Who by whom.
type Request struct{ Kind, Who string }

// AddRequest stores a request.
func (s *Store) AddRequest(ctx context.Context, r Request) error {
	return s.transactAsAnyone(ctx, func(ctx context.Context, tx *sql.Tx) error { return addRequests(ctx, tx, r) })
}

func addRequests(ctx context.Context, tx *sql.Tx, requests ...Request) error {
	for _, r := range requests {
		// A request replaces an older one of its kind, so that none pile up while no planner takes them.
		if _, err := tx.ExecContext(ctx, `DELETE FROM requests WHERE kind = $1`, r.Kind); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO requests (kind, who) VALUES ($1, $2)`, r.Kind, withoutInvalidBytes(r.Who)); err != nil {
			return err
		}
	}
	return nil
}

// TakeRequests removes all requests, and returns them.
func (s *Store) TakeRequests(ctx context.Context) ([]Request, error) {
	var requests []Request
	err := s.transactAsLeader(ctx, func(ctx context.Context, tx *sql.Tx) error {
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

// Signals tell a planner what other processes have changed in the store.
type Signals struct {
	// Requested is set if TakeRequests would return any.
	Requested bool
	// LastWrite is the ID of the journal's last row.
	LastWrite int64
	// HaltedBy is empty unless steering is halted.
	HaltedBy string
	HaltedAt time.Time
}

// Signals returns the present signals. It fails if the store is lost. It is cheap, and so may be polled.
func (s *Store) Signals(ctx context.Context) (Signals, error) {
	if err := s.CheckIntact(ctx); err != nil {
		return Signals{}, err
	}
	var signals Signals
	var at int64
	err := s.db.QueryRowContext(s.queryContext(ctx), `SELECT EXISTS (SELECT 1 FROM requests), COALESCE((SELECT MAX(id) FROM journal), 0),
		COALESCE((SELECT who FROM halt), ''), COALESCE((SELECT at FROM halt), 0)`).
		Scan(&signals.Requested, &signals.LastWrite, &signals.HaltedBy, &at)
	signals.HaltedAt = time.Unix(at, 0).UTC()
	return signals, s.wrap(err)
}

// SetHalt halts steering in someone's name, or with an empty name resumes it. It adds the request in the same transaction.
func (s *Store) SetHalt(ctx context.Context, who string, at time.Time, r Request) error {
	return s.transactAsAnyone(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO halt (id, who, at) VALUES (1, $1, $2)
			ON CONFLICT (id) DO UPDATE SET who = excluded.who, at = excluded.at`, withoutInvalidBytes(who), at.Unix())
		if err != nil {
			return err
		}
		return addRequests(ctx, tx, r)
	})
}
