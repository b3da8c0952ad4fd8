package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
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

// lastCycleBytes is SQL for the stored size of the last cycle with a plan.
const lastCycleBytes = `SELECT COALESCE(length(states), 0) + COALESCE(length(snapshot), 0) + length(plan)
	FROM cycles WHERE planned ORDER BY id DESC LIMIT 1`

// Inspect finds out whether Open would work and could write, and changes nothing.
func Inspect(ctx context.Context, location string) (Condition, error) {
	c := Condition{Name: location, Known: lastVersion()}
	var cycleBytes int64
	err := withReadOnlyView(ctx, location, func(s *Store, tx *sql.Tx, version int) error {
		c.Schema = version
		if err := tx.QueryRowContext(ctx, `SELECT COUNT(*), COALESCE((`+lastCycleBytes+`), 0) FROM cycles`).Scan(&c.Cycles, &cycleBytes); err != nil {
			return err
		}
		return s.sizeInBytes(ctx, tx, version, &c.Bytes)
	})
	// A full disk comes first, since SQLite's own error for it may be "disk I/O error".
	if IsFile(location) {
		verb := "written"
		if errors.Is(err, ErrNoStore) {
			verb = "created"
		}
		if errRoom := tryBesideFile(location, cycleBytes+trialBytes); errRoom != nil {
			return Condition{}, fmt.Errorf("store %s: it cannot be %s: %w", location, verb, errRoom)
		}
	}
	if err != nil && !errors.Is(err, errNeverUsed) {
		return Condition{}, err
	}
	// Do not create a missing file: if root made it, the service's own user could not open it.
	if _, err := os.Stat(location); err != nil && IsFile(location) {
		return c, nil
	}
	s, err := connect(location)
	if err != nil {
		return Condition{}, err
	}
	c.Name = s.name
	return c, s.wrap(errors.Join(errUnwritable(s.tryWriting(ctx, c.Schema, cycleBytes+trialBytes)), s.db.Close()))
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
// On PostgreSQL it is otherwise of so many bytes.
func (s *Store) tryWriting(ctx context.Context, version int, bytes int64) error {
	switch {
	case version < lastVersion():
		return s.tryAndRollBack(ctx, `CREATE TABLE dayahead_trial (id INTEGER)`)
	case s.postgres != nil:
		return s.tryStoring(ctx, bytes)
	}
	return s.tryAndRollBack(ctx, `UPDATE cycles SET planned = planned WHERE id = 0`)
}
