package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"
)

// A leader's session takes a shared advisory lock that names its term, and then checks that term. A
// successor raises the term, and then ends every session with such a lock. So nothing of a deposed
// leader's is committed later, and one that is frozen inside a transaction holds nobody up.

// termLocks is the first key of those locks. It tells the stores of one database apart.
const termLocks = `'leader'::regclass::oid`

// session is a connection or a transaction.
type session interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// fence fails if this process should lead and does not. lock is the function that takes the term's lock.
func (s *Store) fence(ctx context.Context, in session, lock string) error {
	t := s.candidacy.term.Load()
	if t == nil {
		return nil
	}
	if err := t.check(); err != nil || s.postgres == nil {
		return err
	}
	if _, err := in.ExecContext(ctx, `SELECT `+lock+`(`+termLocks+`::int, $1)`, t.Number); err != nil {
		return err
	}
	var leads bool
	err := in.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM leader WHERE term = $1 AND holder = $2)`, t.Number, s.candidacy.name()).Scan(&leads)
	if err == nil && !leads {
		t.end(ErrDeposed)
		return ErrDeposed
	}
	return err
}

// evict ends the sessions of earlier terms, and waits until they are gone.
func (s *Store) evict(ctx context.Context) error {
	for {
		var found int
		err := s.db.QueryRowContext(ctx, `SELECT count(pg_terminate_backend(pid)) FROM pg_locks
			WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
			AND objsubid = 2 AND classid = `+termLocks+` AND objid::bigint <> (SELECT term FROM leader)`).Scan(&found)
		if err != nil || found == 0 {
			return err
		}
		if err := sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

// transact does all of the work or none. In a process that stands for leader, it does none outside a term.
func (s *Store) transact(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	ctx, cancel := s.WhileLeading(ctx)
	defer cancel()
	err := s.atomically(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := s.fence(ctx, tx, "pg_advisory_xact_lock_shared"); err != nil {
			return err
		}
		return work(ctx, tx)
	})
	if t := s.candidacy.term.Load(); err != nil && t != nil {
		return cmp.Or(s.wrap(t.check()), err)
	}
	return err
}

// Leads fails if this process stands for leader, and is not.
func (s *Store) Leads(ctx context.Context) error {
	if s.candidacy.term.Load() == nil {
		return nil
	}
	return s.transact(ctx, func(context.Context, *sql.Tx) error { return nil })
}

// exec is transact for one statement.
func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	return s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, query, args...)
		return err
	})
}

// petition is transact for what any process may store. No successor would end it if its process froze, so the server does.
func (s *Store) petition(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	return s.atomically(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if s.postgres != nil {
			if _, err := tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = '10s'`); err != nil {
				return err
			}
		}
		return work(ctx, tx)
	})
}
