package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// Restore fills a store that holds no data from a backup of this schema or an older one, wholly or not
// at all. Steering is then halted in the name of who, since the clusters may have been written to since the backup.
func Restore(ctx context.Context, location string, from io.Reader, who string, now time.Time) (contents Contents, err error) {
	if err := checkBeforehand(from); err != nil {
		return contents, err
	}
	backup, err := openArchive(from)
	if err != nil {
		return contents, err
	}
	defer backup.close()
	// Check for data before Open, so that a store which is refused does not get its schema upgraded.
	err = withReadOnlyView(ctx, location, func(_ *Store, tx *sql.Tx, version int) error { return requireEmpty(ctx, tx, version) })
	if err != nil && !errors.Is(err, ErrNoStore) {
		return contents, err
	}
	if err := requireUnused(ctx, location); err != nil {
		return contents, err
	}
	s, err := Open(ctx, location)
	if err != nil {
		return contents, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	contents = Contents{At: backup.At, Rows: map[string]int{}}
	return contents, s.transactAsLeader(ctx, func(_ context.Context, tx *sql.Tx) error {
		if err := s.resetSchema(ctx, tx, backup.Schema); err != nil {
			return err
		}
		if err := s.load(ctx, tx, backup, contents.Rows); err != nil {
			return err
		}
		if err := s.applyMigrations(ctx, tx, backup.Schema, lastVersion()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO halt (id, who, at) VALUES (1, $1, $2)
			ON CONFLICT (id) DO UPDATE SET who = excluded.who, at = excluded.at`, withoutInvalidBytes(who), now.Unix())
		return err
	})
}

// checkBeforehand verifies a backup's checksum and rewinds the file, so that a damaged backup does not even leave an empty
// store behind. It does nothing for a pipe, which can be read only once.
func checkBeforehand(from io.Reader) error {
	file, ok := from.(io.ReadSeeker)
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil // It is a pipe.
	}
	backup, err := openArchive(file)
	if err != nil {
		return err
	}
	defer backup.close()
	if _, err = backup.finish(); err == nil {
		_, err = file.Seek(start, io.SeekStart)
	}
	return err
}

// requireUnused fails if a sidecar has the store open. A sidecar that has yet to store its first cycle leaves
// the store empty, and would later overwrite restored data that it never read.
func requireUnused(ctx context.Context, location string) error {
	s, err := Open(ctx, location)
	if err != nil {
		return err
	}
	term, err := s.Lead(ctx)
	if err == nil {
		term.Resign()
	} else if errors.Is(err, ErrInUse) || errors.Is(err, ErrFollower) {
		err = s.wrap(errors.New("dayahead run is using it; stop that, and restore into a new store"))
	}
	return errors.Join(err, s.Close())
}

// requireEmpty fails if any table that a backup covers has a row. A halt is no data: the loss of the journal leaves
// one, and a restore sets its own.
func requireEmpty(ctx context.Context, tx *sql.Tx, version int) error {
	tables, err := tablesAt(ctx, version)
	if err != nil {
		return err
	}
	for _, t := range backedUp(tables) {
		var holds bool
		if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM `+t.name+`)`).Scan(&holds); err != nil {
			return err
		}
		if holds && t.name != "halt" {
			return fmt.Errorf("it holds data (%s), which a restore never overwrites; name a new file or an empty database as the store", t.name)
		}
	}
	return nil
}

// resetSchema keeps other writers out of an empty store, and gives it the version of the schema that a backup has.
func (s *Store) resetSchema(ctx context.Context, tx *sql.Tx, version int) error {
	tables, err := tablesAt(ctx, lastVersion())
	if err != nil {
		return err
	}
	onEachTable := func(statement string) error {
		for _, t := range slices.Backward(tables) {
			if _, err := tx.ExecContext(ctx, fmt.Sprintf(statement, t.name)); err != nil {
				return err
			}
		}
		return nil
	}
	if s.postgres != nil { // A transaction of SQLite's has the file to itself.
		if err := onEachTable(`LOCK TABLE %s IN EXCLUSIVE MODE`); err != nil {
			return err
		}
	}
	if err := requireEmpty(ctx, tx, lastVersion()); err != nil {
		return err
	}
	if version == lastVersion() {
		_, err := tx.ExecContext(ctx, `DELETE FROM halt`)
		return err
	}
	if err := onEachTable(`DROP TABLE %s`); err != nil {
		return err
	}
	return s.applyMigrations(ctx, tx, 0, version)
}
