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
// at all. Steering is then halted in someone's name, since the clusters may have been written to since the backup.
func Restore(ctx context.Context, location string, from io.Reader, who string, now time.Time) (c Contents, err error) {
	if err := precheck(from); err != nil {
		return c, err
	}
	a, err := openArchive(from)
	if err != nil {
		return c, err
	}
	defer a.close()
	// Open would upgrade a store that is then refused.
	err = look(ctx, location, func(_ *Store, tx *sql.Tx, version int) error { return needEmpty(ctx, tx, version) })
	if err != nil && !errors.Is(err, ErrNoStore) {
		return c, err
	}
	if err := needUnused(ctx, location); err != nil {
		return c, err
	}
	s, err := Open(ctx, location)
	if err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	c = Contents{At: a.At, Rows: map[string]int{}}
	return c, s.transact(ctx, func(_ context.Context, tx *sql.Tx) error {
		if err := s.rewind(ctx, tx, a.Schema); err != nil {
			return err
		}
		if err := s.load(ctx, tx, a, c.Rows); err != nil {
			return err
		}
		if err := s.takeSteps(ctx, tx, a.Schema, lastVersion()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO halt (id, who, at) VALUES (1, $1, $2)
			ON CONFLICT (id) DO UPDATE SET who = excluded.who, at = excluded.at`, text(who), now.Unix())
		return err
	})
}

// precheck reads a file through once, so that a damaged one does not even leave an empty store. A pipe cannot be.
func precheck(from io.Reader) error {
	file, ok := from.(io.ReadSeeker)
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil // It is a pipe.
	}
	a, err := openArchive(file)
	if err != nil {
		return err
	}
	defer a.close()
	if _, err = a.finish(); err == nil {
		_, err = file.Seek(start, io.SeekStart)
	}
	return err
}

// needUnused finds a sidecar that has yet to store its first cycle, and would then replace what it never read.
func needUnused(ctx context.Context, location string) error {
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

func needEmpty(ctx context.Context, tx *sql.Tx, version int) error {
	tables, err := tablesAt(ctx, version)
	if err != nil {
		return err
	}
	for _, t := range lasting(tables) {
		var holds bool
		if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM `+t.name+`)`).Scan(&holds); err != nil {
			return err
		}
		if holds {
			return fmt.Errorf("it holds data (%s), which a restore never overwrites; name a new file or an empty database as the store", t.name)
		}
	}
	return nil
}

// rewind keeps other writers out of an empty store, and gives it the schema of a backup.
func (s *Store) rewind(ctx context.Context, tx *sql.Tx, version int) error {
	tables, err := tablesAt(ctx, lastVersion())
	if err != nil {
		return err
	}
	each := func(statement string) error {
		for _, t := range slices.Backward(tables) {
			if _, err := tx.ExecContext(ctx, fmt.Sprintf(statement, t.name)); err != nil {
				return err
			}
		}
		return nil
	}
	if s.postgres != nil { // A transaction of SQLite's has the file to itself.
		if err := each(`LOCK TABLE %s IN EXCLUSIVE MODE`); err != nil {
			return err
		}
	}
	if err := needEmpty(ctx, tx, lastVersion()); err != nil || version == lastVersion() {
		return err
	}
	if err := each(`DROP TABLE %s`); err != nil {
		return err
	}
	return s.takeSteps(ctx, tx, 0, version)
}
