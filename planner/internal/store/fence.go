package store

import (
	"context"
	"database/sql"
)

// This file makes sure that a leader which has been replaced commits nothing more to PostgreSQL.
//
// Before it writes, a leader's session takes a shared advisory lock that carries the number of its term, and then checks
// that this is still the present term. A new leader raises the term's number, and then ends every session that holds the
// lock of an older one. So an old leader either fails the check or loses its session, even if it froze inside a transaction.

// termLockClass is SQL for the first of the two keys of those locks. It tells apart several stores in one database.
const termLockClass = `'leader'::regclass::oid`

// session is a connection or a transaction.
type session interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// fence fails if this process has called Lead and is not the leader now. lockFunction names the PostgreSQL function that takes
// the term's lock, for the transaction or for the session.
func (s *Store) fence(ctx context.Context, on session, lockFunction string) error {
	t := s.election.term.Load()
	if t == nil {
		return nil
	}
	if err := t.check(); err != nil || s.postgres == nil {
		return err
	}
	if _, err := on.ExecContext(ctx, `SELECT `+lockFunction+`(`+termLockClass+`::int, $1)`, t.Number); err != nil {
		return err
	}
	var leads bool
	err := on.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM leader WHERE term = $1 AND holder = $2)`, t.Number, s.election.name()).Scan(&leads)
	if err == nil && !leads {
		t.end(ErrDeposed)
		return ErrDeposed
	}
	return err
}

// endDeposedSessions ends the sessions of earlier terms, and waits until they are gone.
func (s *Store) endDeposedSessions(ctx context.Context) error {
	for {
		var found int
		// In pg_locks, objsubid 2 marks an advisory lock with two keys. classid is the first key, and objid the second: the term.
		err := s.db.QueryRowContext(ctx, `SELECT count(pg_terminate_backend(pid)) FROM pg_locks
			WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
			AND objsubid = 2 AND classid = `+termLockClass+` AND objid::bigint <> (SELECT term FROM leader)`).Scan(&found)
		if err != nil || found == 0 {
			return err
		}
		if err := sleep(ctx, deposedPollEvery); err != nil {
			return err
		}
	}
}

// Leads returns an error if this process has called Lead and is not the leader now. It asks the database.
func (s *Store) Leads(ctx context.Context) error {
	if s.election.term.Load() == nil {
		return nil
	}
	return s.transactAsLeader(ctx, func(context.Context, *sql.Tx) error { return nil })
}
