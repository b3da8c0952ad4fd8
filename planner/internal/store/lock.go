package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5/pgconn"
)

// steeringLockKey is the key of PostgreSQL's advisory lock: "dayahead" in ASCII.
const steeringLockKey = 0x6461796168656164

// Lock takes the steering lock. It waits until no other process steers with this store, and keeps the others out
// until unlock is called or the process ends. On PostgreSQL a leader holds the lock only while its lease lasts.
func (s *Store) Lock(ctx context.Context) (unlock func(), err error) {
	switch {
	case s.postgres != nil:
		return s.lockPostgres(ctx)
	case !s.IsPersistent():
		return func() {}, nil
	}
	// The file is readable by all, so that the sidecar can open it even if another user made it, such as root for an undo.
	file := flock.New(s.name+".lock", flock.SetPermissions(0o644))
	if _, err := file.TryLockContext(ctx, lockFilePollEvery); err != nil {
		return nil, s.wrap(err)
	}
	return func() { _ = file.Unlock() }, nil
}

func (s *Store) lockPostgres(ctx context.Context) (unlock func(), err error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, s.wrap(err)
	}
	// Ending the session frees the lock whatever has become of the connection. ErrBadConn makes database/sql close it.
	endSession := func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }
	// fence checks the term, and takes a lock by which a new leader can find and end this session.
	if err = s.fence(ctx, conn, "pg_advisory_lock_shared"); err == nil {
		err = s.awaitSteeringLock(ctx, conn)
	}
	if err != nil {
		endSession()
		return nil, s.wrap(errors.Join(err, ctx.Err()))
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unlockTimeout)
		defer cancel()
		if _, err := conn.ExecContext(ctx, `RESET lock_timeout; SELECT pg_advisory_unlock_all()`); err != nil {
			endSession()
		}
		_ = conn.Close()
	}, nil
}

// awaitSteeringLock waits in the server's own queue for the lock, and does not poll. So dayahead undo gets its turn even if
// the leader takes the lock again right after each release. Between waits it ends the term of a leader that froze with the lock.
func (s *Store) awaitSteeringLock(ctx context.Context, conn *sql.Conn) error {
	const lockNotAvailable = "55P03"
	if _, err := conn.ExecContext(ctx, `SET lock_timeout = `+lockWaitSQL); err != nil {
		return err
	}
	for {
		_, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock($1)`, int64(steeringLockKey))
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != lockNotAvailable {
			return err
		}
		if err := s.endExpiredTerm(ctx); err != nil {
			return err
		}
	}
}
