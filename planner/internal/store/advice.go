package store

import (
	"context"
	"database/sql"
	"time"
)

// Advice is the stored form of a move that waits, or waited, for a person's approval. Times are kept in whole seconds.
type Advice struct {
	ID        int64
	State     string
	Expires   time.Time
	DecidedBy string
	DecidedAt time.Time
	// Detail says why the advice is stale or has failed.
	Detail string
	// Live is set while the planner still needs the row. Prune drops no such row.
	Live bool
	// Document is the advice itself, in JSON.
	Document []byte
}

// AddAdvice stores a row under a new ID.
func (s *Store) AddAdvice(ctx context.Context, a Advice) (id int64, err error) {
	err = s.transactAsLeader(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, `INSERT INTO advice (state, expires, decided_by, decided_at, detail, live, document)
			VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id`,
			a.State, a.Expires.Unix(), withoutInvalidBytes(a.DecidedBy), a.DecidedAt.Unix(), withoutInvalidBytes(a.Detail), a.Live, string(a.Document)).Scan(&id)
	})
	return id, err
}

// ChangeAdvice replaces a row if its State is still expectedState, and reports whether it did. It adds the requests in the same
// transaction. A change with requests is a person's decision, which a follower may store too.
func (s *Store) ChangeAdvice(ctx context.Context, a Advice, expectedState string, requests ...Request) (changed bool, err error) {
	transact := s.transactAsLeader
	if len(requests) > 0 {
		transact = s.transactAsAnyone
	}
	err = transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `UPDATE advice SET state = $1, expires = $2, decided_by = $3, decided_at = $4,
			detail = $5, live = $6, document = $7 WHERE id = $8 AND state = $9`,
			a.State, a.Expires.Unix(), withoutInvalidBytes(a.DecidedBy), a.DecidedAt.Unix(), withoutInvalidBytes(a.Detail), a.Live, string(a.Document), a.ID, expectedState)
		if err != nil {
			return err
		}
		rows, err := result.RowsAffected()
		changed = rows > 0
		if err != nil || !changed {
			return err
		}
		return addRequests(ctx, tx, requests...)
	})
	return changed && err == nil, err
}

// Advice returns the newest rows with an ID below before, newest first, up to limit.
func (s *Store) Advice(ctx context.Context, before int64, limit int) ([]Advice, error) {
	return s.adviceWhere(ctx, `id < $1 ORDER BY id DESC LIMIT $2`, before, limit)
}

// LiveAdvice returns the live rows, oldest first.
func (s *Store) LiveAdvice(ctx context.Context) ([]Advice, error) {
	return s.adviceWhere(ctx, `live ORDER BY id`)
}

func (s *Store) adviceWhere(ctx context.Context, condition string, args ...any) ([]Advice, error) {
	var all []Advice
	err := s.forEachRow(ctx, func(rows *sql.Rows) error {
		var a Advice
		var expires, decided int64
		err := rows.Scan(&a.ID, &a.State, &expires, &a.DecidedBy, &decided, &a.Detail, &a.Live, &a.Document)
		a.Expires, a.DecidedAt = time.Unix(expires, 0).UTC(), time.Unix(decided, 0).UTC()
		all = append(all, a)
		return err
	}, `SELECT id, state, expires, decided_by, decided_at, detail, live, document FROM advice WHERE `+condition, args...)
	return all, err
}
