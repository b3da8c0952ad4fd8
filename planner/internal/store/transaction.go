package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"
)

// This file runs statements. Every record is written through transactAsLeader or transactAsAnyone.

// queryContext returns the context to run a statement in. For SQLite it cannot be cancelled, since a cancellation
// discards the connection, and with it a store that is in memory.
func (s *Store) queryContext(ctx context.Context) context.Context {
	if s.postgres == nil {
		return context.WithoutCancel(ctx)
	}
	return ctx
}

// inTransaction commits the work if it returns nil, and otherwise rolls it back. It fails if the store is lost, but does
// not check who leads.
func (s *Store) inTransaction(ctx context.Context, work func(context.Context, *sql.Tx) error) (err error) {
	defer func() {
		if err != nil {
			s.room.inDoubt.Store(true)
		}
	}()
	ctx = s.queryContext(ctx)
	tx, err := s.db.BeginTx(ctx, s.isolation())
	if err != nil {
		return s.wrap(err)
	}
	if err = s.checkIntact(ctx, tx); err == nil {
		err = work(ctx, tx)
	}
	if err != nil {
		_ = tx.Rollback() // The first error is the cause.
		return s.wrap(err)
	}
	return s.wrap(tx.Commit())
}

// isolation has each statement see what was committed before it, whatever the server's default.
// The check of the term in fence.go needs that, to see a new leader.
func (s *Store) isolation() *sql.TxOptions {
	if s.postgres == nil {
		return nil
	}
	return &sql.TxOptions{Isolation: sql.LevelReadCommitted}
}

// forEachRow calls scan for every row of a query.
func (s *Store) forEachRow(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := s.db.QueryContext(s.queryContext(ctx), query, args...)
	if err != nil {
		return s.wrap(err)
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	return s.wrap(errors.Join(err, rows.Err()))
}

// transactAsLeader is inTransaction for what only the leader may store. Once a process has called Lead, this fails unless
// the process is in its term. In a process that never calls Lead, such as dayahead undo, nothing is checked.
func (s *Store) transactAsLeader(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	ctx, cancel := s.WhileLeading(ctx)
	defer cancel()
	err := s.inTransaction(ctx, func(ctx context.Context, tx *sql.Tx) error {
		// fence checks the term, and takes a lock by which a new leader can find and end this transaction.
		if err := s.fence(ctx, tx, "pg_advisory_xact_lock_shared"); err != nil {
			return err
		}
		return work(ctx, tx)
	})
	// If the term has ended, that is the cause, and not the cancellation that followed from it.
	if t := s.election.term.Load(); err != nil && t != nil {
		return cmp.Or(s.wrap(t.check()), err)
	}
	return err
}

// execAsLeader is transactAsLeader for one statement.
func (s *Store) execAsLeader(ctx context.Context, query string, args ...any) error {
	return s.transactAsLeader(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, query, args...)
		return err
	})
}

// transactAsAnyone is inTransaction for what a follower may store too: requests, a halt, and a person's decision on advice.
// If the process froze inside such a transaction, no new leader would end it. So the server is given a time-out for it.
func (s *Store) transactAsAnyone(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	return s.inTransaction(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if s.postgres != nil {
			if _, err := tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = `+idleTransactionSQL); err != nil {
				return err
			}
		}
		return work(ctx, tx)
	})
}

// withoutInvalidBytes removes the bytes that PostgreSQL refuses, so that one odd name does not fail all the rows.
func withoutInvalidBytes(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "")
}
