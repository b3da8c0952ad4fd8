package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/gofrs/flock"
)

// lockKey is "dayahead" in ASCII.
const lockKey = 0x6461796168656164

// Lock waits until no other process steers by this store, and keeps them out until unlock is called
// or the process ends.
func (s *Store) Lock(ctx context.Context) (unlock func(), err error) {
	switch {
	case s.postgres != nil:
		return s.lockPostgres(ctx)
	case !s.Lasts():
		return func() {}, nil
	}
	// Another user, such as root for an undo, must not make a file that the sidecar cannot open.
	file := flock.New(s.name+".lock", flock.SetPermissions(0o644))
	if _, err := file.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, s.wrap(err)
	}
	return func() { _ = file.Unlock() }, nil
}

func (s *Store) lockPostgres(ctx context.Context) (unlock func(), err error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, s.wrap(err)
	}
	// Ending the session frees the lock whatever has become of the connection.
	end := func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }
	if _, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock($1)`, int64(lockKey)); err != nil {
		end()
		return nil, s.wrap(errors.Join(err, ctx.Err()))
	}
	return end, nil
}
