package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

// This file finds out whether a store has room for another cycle. Only a write of that many bytes shows it: a full disk
// lets a transaction begin, and free space says nothing of a quota.

// room is what CheckWritable keeps between calls. A trial is a write of throwaway bytes, as many as a cycle needs.
type room struct {
	// cycleBytes is the size of the last cycle that was to be stored.
	cycleBytes atomic.Int64
	// inDoubt is set from when a transaction has failed until a trial write works.
	inDoubt atomic.Bool

	// mu is held during a trial. fault is the result of the last one, which was made at triedAt.
	mu      sync.Mutex
	triedAt time.Time
	fault   error
}

// CheckWritable fails if the store could not take another cycle. It may be polled, since it repeats its last answer for
// trialEvery. For SQLite, each trial writes a temporary file beside the store. A trial writes to the database itself only
// after a transaction has failed, so a full disk under PostgreSQL is not noticed before that.
func (s *Store) CheckWritable(ctx context.Context) error {
	r := &s.room
	r.mu.Lock()
	defer r.mu.Unlock()
	// A transaction that has failed since the last good trial calls for a new trial at once.
	newDoubt := r.inDoubt.Load() && r.fault == nil
	if !s.IsPersistent() || time.Since(r.triedAt) < trialEvery && !newDoubt {
		return r.fault
	}
	bytes := r.cycleBytes.Load() + trialBytes
	var err error
	if s.postgres == nil {
		err = tryBesideFile(s.name, bytes)
	}
	if err == nil && r.inDoubt.Swap(false) {
		if err = s.tryStoring(ctx, bytes); err != nil {
			r.inDoubt.Store(true)
		}
	}
	r.triedAt = time.Now()
	r.fault = s.wrap(errUnwritable(err))
	return r.fault
}

// errUnwritable words the failure of a trial, and leaves nil as it is.
func errUnwritable(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("it cannot be written: %w", cause)
}

// tryStoring has the database take so many bytes, and leaves its data as it was.
func (s *Store) tryStoring(ctx context.Context, bytes int64) error {
	if s.postgres != nil {
		return s.tryAndRollBack(ctx, `INSERT INTO cycles (id, planned, summary, states) OVERRIDING SYSTEM VALUE VALUES (-1, false, '', $1)`, noise(bytes))
	}
	// SQLite writes to the disk only at a commit. So the bytes go into a table of their own, which nothing else reads.
	ctx = s.queryContext(ctx)
	if err := s.checkIntact(ctx, s.db); err != nil {
		return err
	}
	_, err := s.db.ExecContext(ctx, fmt.Sprintf(`CREATE TABLE IF NOT EXISTS dayahead_trial AS SELECT randomblob(%d)`, bytes))
	_, errDrop := s.db.ExecContext(ctx, `DROP TABLE IF EXISTS dayahead_trial`)
	return cmp.Or(err, errDrop)
}

func (s *Store) tryAndRollBack(ctx context.Context, statement string, args ...any) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, statement, args...)
	return errors.Join(err, tx.Rollback())
}

// tryBesideFile writes so many bytes to a new file beside a SQLite store, and removes it. For a store that is yet to be
// made, it uses the nearest existing folder above its path.
func tryBesideFile(path string, bytes int64) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := filepath.Dir(path)
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(dir); !os.IsNotExist(err) {
			break
		}
		dir = filepath.Dir(dir)
	}
	trial, err := os.CreateTemp(dir, ".dayahead")
	if err != nil {
		return fmt.Errorf("no file can be made in %s: %w", dir, errors.Unwrap(err))
	}
	// Write where the store's file ends, so that a limit on the size of a file shows too. The hole takes no room.
	var end int64
	if info, err := os.Stat(path); err == nil {
		end = info.Size()
	}
	if _, err = trial.WriteAt(noise(bytes), end); err != nil {
		err = fmt.Errorf("%s has no room for another cycle: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(err, trial.Close(), os.Remove(trial.Name()))
}

// noise returns bytes that no database or file system can compress.
func noise(bytes int64) []byte {
	data := make([]byte, bytes)
	_, _ = rand.Read(data) // It never fails.
	return data
}
