package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
)

// Why a process does not lead.
var (
	ErrFollower = errors.New("another replica leads")
	ErrInUse    = errors.New("another dayahead run is using it; stop that one, or run replicas on PostgreSQL")
	ErrDeposed  = errors.New("this replica no longer leads")
)

// databaseClock is SQL for the database's time, in milliseconds. On PostgreSQL the leader holds a lease: a row
// that it must keep renewing. The lease runs out when this time is far enough from the last renewal in either direction,
// so that setting the clock back does not prolong the term of a dead leader.
const databaseClock = `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`

// election is this process's part in choosing a leader.
type election struct {
	once sync.Once
	// holder is this process's name in the table leader. Read it with name.
	holder string
	// term is this process's latest term. It is nil until Lead is called. In a follower it is a term that has ended.
	term atomic.Pointer[Term]
}

func (e *election) name() string {
	e.once.Do(func() {
		host, _ := os.Hostname()
		e.holder = fmt.Sprintf("%s, process %d (%.6s)", host, os.Getpid(), rand.Text())
	})
	return e.holder
}

// Lead makes this process the leader and begins its term, or fails at once with ErrFollower, ErrInUse or ErrLost.
// On PostgreSQL the leader holds a lease, and on SQLite a lock file. The process must have resigned its last term.
//
// After the first call, this process needs to be the leader to store anything but requests and people's decisions.
func (s *Store) Lead(ctx context.Context) (*Term, error) {
	t := newTerm(s)
	s.election.term.Store(t)
	checking, cancel := context.WithTimeout(ctx, takeLeaseTimeout)
	defer cancel()
	err := s.CheckIntact(checking)
	switch {
	case err != nil:
	case s.postgres != nil:
		if t.Number, err = s.takeLease(ctx); err == nil {
			t.keepLease()
		}
	case s.IsPersistent():
		err = t.lockFile()
	}
	if err != nil {
		t.end(ErrDeposed)
		return nil, err
	}
	return t, nil
}

// lockFile takes the lock file beside a SQLite store, which the system frees when the process ends.
func (t *Term) lockFile() error {
	path, err := filepath.EvalSymlinks(t.store.name)
	if err != nil {
		return t.store.wrap(err)
	}
	file := flock.New(path+".leader", flock.SetPermissions(0o644))
	locked, err := file.TryLock()
	if err == nil && !locked {
		err = ErrInUse
	}
	t.release = func() { _ = file.Unlock() }
	return t.store.wrap(err)
}

// takeLease takes PostgreSQL's lease if it is free, has run out, or is this process's own, and returns the new term's number.
// It first ends the database sessions of earlier leaders, so that they can write nothing more.
// The column awaited has the time at which a follower last stood by.
func (s *Store) takeLease(ctx context.Context) (term int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, takeLeaseTimeout)
	defer cancel()
	err = s.db.QueryRowContext(ctx, `INSERT INTO leader (id, term, holder, renewed, awaited) VALUES (1, 1, $1, `+databaseClock+`, 0)
		ON CONFLICT (id) DO UPDATE SET term = leader.term + 1, holder = $1, renewed = excluded.renewed, awaited = 0
		WHERE leader.holder IN ('', $1) OR abs(excluded.renewed - leader.renewed) > $2 RETURNING term`,
		s.election.name(), lease.Milliseconds()).Scan(&term)
	if !errors.Is(err, sql.ErrNoRows) {
		if err == nil {
			err = s.endDeposedSessions(ctx)
		}
		return term, s.wrap(err)
	}
	var holder string
	if err := s.db.QueryRowContext(ctx, `SELECT holder FROM leader`).Scan(&holder); err != nil {
		return 0, s.wrap(err)
	}
	return 0, fmt.Errorf("%w: %s", ErrFollower, holder)
}

// endExpiredTerm ends the term of a leader whose lease has run out, without becoming the leader.
func (s *Store) endExpiredTerm(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `UPDATE leader SET term = term + 1, holder = '' WHERE holder <> '' AND abs(`+databaseClock+` - renewed) > $1`,
		lease.Milliseconds())
	if err != nil {
		return err
	}
	return s.endDeposedSessions(ctx)
}

// StandBy tells the leader that this process is a follower that would take over at once. See [Term.HasStandby].
func (s *Store) StandBy(ctx context.Context) error {
	if s.postgres == nil {
		return nil
	}
	_, err := s.db.ExecContext(ctx, `UPDATE leader SET awaited = `+databaseClock)
	return s.wrap(err)
}
