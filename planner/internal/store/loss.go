package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// This file notices a store that is deleted, replaced or emptied while it is open. The database does not: SQLite goes on
// with a file that no other process can find, and an empty table is a valid one.
//
// Such a store no longer has the journal that an undo needs. So nothing more is stored, and the leader's term ends. No
// cluster is then written to, and no dead-man switch is postponed, so each switch will take the writes back.
// Dayahead resumes if the same store is put back.

// ErrLost says that the store is no longer the one that was opened. Its text is only the consequence and the way out.
// The error that wraps it puts the cause in front.
var ErrLost = errors.New("nothing is planned or written until it is put back, " +
	"or dayahead run is started anew; if a cluster is steered, let its dead-man switch run first")

// errJournalLost is the case of ErrLost in which the store can be written, and lacks writes that were made.
var errJournalLost = fmt.Errorf("it was emptied or replaced, and its journal lacks the last writes; %w", ErrLost)

// errFileLost is what another process, such as dayahead doctor, finds after the loss of SQLite's file.
var errFileLost = fmt.Errorf("%w: its file was deleted or emptied while it was in use; put it back, "+
	"or stop dayahead run and restore a backup or start anew; if a cluster is steered, let its dead-man switch run first", ErrNoStore)

// haltedByLoss is stored as the name of who halted steering, when CheckIntact halts it.
const haltedByLoss = "Dayahead (its journal was lost)"

// landmarks are what a store must still have to be the one that was opened.
type landmarks struct {
	// files are SQLite's database and its -wal and -shm files, by path, as they were when the store was opened.
	files map[string]os.FileInfo

	mu   sync.Mutex
	last lastRows
}

// lastRows has the highest IDs of cycles and of writes. Neither ever falls, since pruning keeps the last row.
type lastRows struct{ cycle, write int64 }

// findLandmarks begins to watch a store that was just opened. One in memory cannot be lost.
func (s *Store) findLandmarks(ctx context.Context) error {
	if !s.IsPersistent() {
		return nil
	}
	s.landmarks = &landmarks{files: map[string]os.FileInfo{}}
	if err := s.checkIntact(s.queryContext(ctx), s.db); err != nil || s.postgres != nil {
		return err
	}
	path, err := filepath.Abs(s.name)
	if err != nil {
		return err
	}
	// If the path is a link, SQLite keeps its other files beside the link's target.
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	for _, file := range []string{path, target + "-wal", target + "-shm"} {
		if info, err := os.Stat(file); err == nil {
			s.landmarks.files[file] = info
		}
	}
	return nil
}

// note records that the store has had the IDs in seen, and returns the highest IDs so far. With a zero seen, it only reads
// them. l may be nil.
func (l *landmarks) note(seen lastRows) lastRows {
	if l == nil {
		return seen
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = lastRows{cycle: max(l.last.cycle, seen.cycle), write: max(l.last.write, seen.write)}
	return l.last
}

// CheckIntact fails with ErrLost if the store is no longer the one that was opened. It is cheap, and so may be polled.
//
// If the journal has lost writes, CheckIntact halts steering in what is left of the store, as a restore does. The next
// sidecar would otherwise replace the dead-man switch, which alone still knows those writes.
func (s *Store) CheckIntact(ctx context.Context) error {
	ctx = s.queryContext(ctx)
	if s.postgres == nil && s.landmarks != nil {
		// Drop SQLite's cache, which would hide that the file was overwritten. The check reports any failure.
		_, _ = s.db.ExecContext(ctx, `PRAGMA shrink_memory`)
	}
	err := s.checkIntact(ctx, s.db)
	if errors.Is(err, errJournalLost) {
		_, errHalt := s.db.ExecContext(ctx, `INSERT INTO halt (id, who, at) VALUES (1, $1, $2)
			ON CONFLICT (id) DO UPDATE SET who = excluded.who, at = excluded.at WHERE halt.who = ''`, haltedByLoss, time.Now().Unix())
		err = errors.Join(err, errHalt)
	}
	return s.wrap(err)
}

// checkIntact is CheckIntact without the halt, on a connection or in a transaction. If the store is lost and this process
// leads, it tells the leader to stop its work: see [Term.WindingUp].
func (s *Store) checkIntact(ctx context.Context, on session) error {
	if s.landmarks == nil {
		return nil
	}
	err := s.landmarks.checkFiles()
	if err == nil {
		err = s.landmarks.checkRows(ctx, on)
	}
	if t := s.election.term.Load(); t != nil && errors.Is(err, ErrLost) {
		t.windUp(s.wrap(err))
	}
	return err
}

func (l *landmarks) checkFiles() error {
	for path, opened := range l.files {
		switch now, err := os.Stat(path); {
		case errors.Is(err, os.ErrNotExist):
			return fmt.Errorf("its files were deleted or moved; %w", ErrLost)
		case err != nil:
			return err
		case !os.SameFile(now, opened):
			return fmt.Errorf("its files were replaced; %w", ErrLost)
		// The write-ahead log may be cut to nothing by a checkpoint.
		case now.Size() == 0 && opened.Size() > 0 && !strings.HasSuffix(path, "-wal"):
			return fmt.Errorf("its file was emptied; %w", ErrLost)
		}
	}
	return nil
}

func (l *landmarks) checkRows(ctx context.Context, on session) error {
	// Take the known rows first, since another goroutine may add some during the query.
	known := l.note(lastRows{})
	var found lastRows
	err := on.QueryRowContext(ctx, `SELECT COALESCE((SELECT MAX(id) FROM cycles), 0), COALESCE((SELECT MAX(id) FROM journal), 0)`).
		Scan(&found.cycle, &found.write)
	switch {
	case isMissingTable(err):
		return fmt.Errorf("its tables are gone; %w", ErrLost)
	case err != nil:
		return err
	case found.write < known.write:
		return errJournalLost
	case found.cycle < known.cycle:
		return fmt.Errorf("it was emptied or replaced, and lacks cycle %d; %w", known.cycle, ErrLost)
	}
	l.note(found)
	return nil
}

// isFileLost reports whether SQLite's file is missing or empty, though the index of its write-ahead log is still there.
// SQLite makes that index only for a file that has content, and removes it when the last process closes the file.
func isFileLost(path string) bool {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if _, err := os.Stat(path + "-shm"); err != nil {
		return false
	}
	info, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0
}

// isMissingTable reports whether a query failed for want of a table. SQLite has no code of its own for that.
func isMissingTable(err error) bool {
	const undefinedTable = "42P01"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code == undefinedTable
	}
	return err != nil && strings.Contains(err.Error(), "no such table")
}
