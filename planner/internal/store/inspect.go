package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Condition is what Inspect found out about a store.
type Condition struct {
	// Name is the store's location, without any password.
	Name string
	// Schema is the version of the store's schema, or zero for a store that is yet to be made. Known is the latest
	// version that this Dayahead has, to which Open upgrades.
	Schema, Known int
	Cycles        int
	Bytes         int64
}

// Find returns [ErrNoStore] if no planner has used a location yet.
func Find(ctx context.Context, location string) error {
	return withReadOnlyView(ctx, location, func(*Store, *sql.Tx, int) error { return nil })
}

// Inspect finds out whether Open would work and could write, and changes nothing.
func Inspect(ctx context.Context, location string) (Condition, error) {
	c := Condition{Name: location, Known: lastVersion()}
	err := withReadOnlyView(ctx, location, func(s *Store, tx *sql.Tx, version int) error {
		c.Schema = version
		if err := tx.QueryRowContext(ctx, `SELECT COUNT(*) FROM cycles`).Scan(&c.Cycles); err != nil {
			return err
		}
		return s.sizeInBytes(ctx, tx, version, &c.Bytes)
	})
	if err != nil && !errors.Is(err, ErrNoStore) {
		return Condition{}, err
	}
	// Do not create a missing file: if root made it, the service's own user could not open it.
	if _, err := os.Stat(location); err != nil && IsFile(location) {
		return c, tryCreating(location)
	}
	s, err := connect(location)
	if err != nil {
		return Condition{}, err
	}
	c.Name = s.name
	return c, s.wrap(errors.Join(s.tryWriting(ctx, c.Schema), s.db.Close()))
}

// sizeInBytes gives the size of SQLite's file, or of our tables in PostgreSQL with their indexes.
func (s *Store) sizeInBytes(ctx context.Context, tx *sql.Tx, version int, bytes *int64) error {
	if s.postgres == nil {
		return tx.QueryRowContext(ctx, `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`).Scan(bytes)
	}
	tables, err := tablesAt(ctx, version)
	if err != nil {
		return err
	}
	var names []string
	for _, t := range tables {
		names = append(names, t.name)
	}
	return tx.QueryRowContext(ctx, `SELECT SUM(pg_total_relation_size(name::regclass))::bigint FROM unnest($1::text[]) name`, names).Scan(bytes)
}

// tryWriting makes a write and rolls it back. If the schema needs an upgrade, the write is the creation of a table.
func (s *Store) tryWriting(ctx context.Context, version int) error {
	statement := `UPDATE cycles SET planned = planned WHERE id = 0`
	if version < lastVersion() {
		statement = `CREATE TABLE dayahead_trial (id INTEGER)`
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err == nil {
		_, err = tx.ExecContext(ctx, statement)
		err = errors.Join(err, tx.Rollback())
	}
	if err != nil {
		return fmt.Errorf("it cannot be written: %w", err)
	}
	return nil
}

// tryCreating creates and removes a file in the nearest existing folder above a path.
func tryCreating(path string) error {
	dir := filepath.Dir(path)
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(dir); !os.IsNotExist(err) {
			break
		}
		dir = filepath.Dir(dir)
	}
	trial, err := os.CreateTemp(dir, ".dayahead")
	if err != nil {
		return fmt.Errorf("store %s: it cannot be created in %s: %w", path, dir, errors.Unwrap(err))
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}
