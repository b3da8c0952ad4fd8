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

// clock is the database's, in milliseconds. Leases go by its distance either way, so that a clock that
// is set back does not keep a dead leader in office.
const clock = `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`

// candidacy is a store's part in choosing a leader.
type candidacy struct {
	once sync.Once
	// holder is what the lease calls this process.
	holder string
	// term is the latest. It is nil unless Lead has been called, and has ended while this process follows.
	term atomic.Pointer[Term]
}

func (c *candidacy) name() string {
	c.once.Do(func() {
		host, _ := os.Hostname()
		c.holder = fmt.Sprintf("%s, process %d (%.6s)", host, os.Getpid(), rand.Text())
	})
	return c.holder
}

// Lead begins a term, or fails at once with ErrFollower or ErrInUse. From the first call on, the store
// takes nothing but requests and decisions outside a term. The last term must have been resigned.
func (s *Store) Lead(ctx context.Context) (*Term, error) {
	t := newTerm(s)
	s.candidacy.term.Store(t)
	var err error
	switch {
	case s.postgres != nil:
		if t.Number, err = s.takeLease(ctx); err == nil {
			t.keep()
		}
	case s.Lasts():
		err = t.lockFile()
	}
	if err != nil {
		t.end(ErrDeposed)
		return nil, err
	}
	return t, nil
}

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

// takeLease returns once nothing of an earlier term can be written any more.
func (s *Store) takeLease(ctx context.Context) (term int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, fadesAfter/2)
	defer cancel()
	err = s.db.QueryRowContext(ctx, `INSERT INTO leader (id, term, holder, renewed, awaited) VALUES (1, 1, $1, `+clock+`, 0)
		ON CONFLICT (id) DO UPDATE SET term = leader.term + 1, holder = $1, renewed = excluded.renewed, awaited = 0
		WHERE leader.holder IN ('', $1) OR abs(excluded.renewed - leader.renewed) > $2 RETURNING term`,
		s.candidacy.name(), lease.Milliseconds()).Scan(&term)
	if !errors.Is(err, sql.ErrNoRows) {
		if err == nil {
			err = s.evict(ctx)
		}
		return term, s.wrap(err)
	}
	var holder string
	if err := s.db.QueryRowContext(ctx, `SELECT holder FROM leader`).Scan(&holder); err != nil {
		return 0, s.wrap(err)
	}
	return 0, fmt.Errorf("%w: %s", ErrFollower, holder)
}

// depose ends the term of a leader whose lease has run out, and begins none.
func (s *Store) depose(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `UPDATE leader SET term = term + 1, holder = '' WHERE holder <> '' AND abs(`+clock+` - renewed) > $1`,
		lease.Milliseconds())
	if err != nil {
		return err
	}
	return s.evict(ctx)
}

// StandBy tells the leader that this process would take over at once.
func (s *Store) StandBy(ctx context.Context) error {
	if s.postgres == nil {
		return nil
	}
	_, err := s.db.ExecContext(ctx, `UPDATE leader SET awaited = `+clock)
	return s.wrap(err)
}
