package store

import (
	"context"
	"database/sql"
	"time"
)

// Advice is a row of advice. Times are kept in whole seconds.
type Advice struct {
	ID        int64
	State     string
	Expires   time.Time
	DecidedBy string
	DecidedAt time.Time
	Detail    string
	// Live rows are never pruned.
	Live     bool
	Document []byte
}

// AddAdvice stores a row under a new ID.
func (s *Store) AddAdvice(ctx context.Context, a Advice) (id int64, err error) {
	err = s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, `INSERT INTO advice (state, expires, decided_by, decided_at, detail, live, document)
			VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id`,
			a.State, a.Expires.Unix(), text(a.DecidedBy), a.DecidedAt.Unix(), text(a.Detail), a.Live, string(a.Document)).Scan(&id)
	})
	return id, err
}

// ChangeAdvice replaces a row if it is still in a state, and reports whether it was. A change that comes
// with requests is a person's decision, which a follower may store too.
func (s *Store) ChangeAdvice(ctx context.Context, a Advice, from string, requests ...Request) (changed bool, err error) {
	transact := s.transact
	if len(requests) > 0 {
		transact = s.petition
	}
	err = transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `UPDATE advice SET state = $1, expires = $2, decided_by = $3, decided_at = $4,
			detail = $5, live = $6, document = $7 WHERE id = $8 AND state = $9`,
			a.State, a.Expires.Unix(), text(a.DecidedBy), a.DecidedAt.Unix(), text(a.Detail), a.Live, string(a.Document), a.ID, from)
		if err != nil {
			return err
		}
		rows, err := result.RowsAffected()
		if changed = rows > 0; err != nil || !changed {
			return err
		}
		return addRequests(ctx, tx, requests...)
	})
	return changed && err == nil, err
}

// Advice returns the last rows before an ID, newest first.
func (s *Store) Advice(ctx context.Context, before int64, most int) ([]Advice, error) {
	return s.adviceWhere(ctx, `id < $1 ORDER BY id DESC LIMIT $2`, before, most)
}

// LiveAdvice returns the live rows, oldest first.
func (s *Store) LiveAdvice(ctx context.Context) ([]Advice, error) {
	return s.adviceWhere(ctx, `live ORDER BY id`)
}

func (s *Store) adviceWhere(ctx context.Context, condition string, args ...any) ([]Advice, error) {
	var all []Advice
	err := s.each(ctx, func(rows *sql.Rows) error {
		var a Advice
		var expires, decided int64
		err := rows.Scan(&a.ID, &a.State, &expires, &a.DecidedBy, &decided, &a.Detail, &a.Live, &a.Document)
		a.Expires, a.DecidedAt = time.Unix(expires, 0).UTC(), time.Unix(decided, 0).UTC()
		all = append(all, a)
		return err
	}, `SELECT id, state, expires, decided_by, decided_at, detail, live, document FROM advice WHERE `+condition, args...)
	return all, err
}
