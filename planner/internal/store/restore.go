package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// Restore fills a store that holds no data from a backup of this schema or an older one, wholly or not
// at all. Steering is then halted in someone's name, since the clusters may have been written to since the backup.
func Restore(ctx context.Context, location string, from io.Reader, who string, now time.Time) (c Contents, err error) {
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

// load inserts all of a backup's rows, and counts them.
func (s *Store) load(ctx context.Context, tx *sql.Tx, a *archive, counts map[string]int) error {
	tables, err := tablesAt(ctx, a.Schema)
	if err != nil {
		return err
	}
	var next line[json.RawMessage]
	err = a.next(&next)
	for _, t := range lasting(tables) {
		if err == nil && (next.Table != t.name || !slices.Equal(next.Columns, t.columns)) {
			err = damaged(fmt.Errorf("it lacks the table %s of schema %d", t.name, a.Schema))
		}
		if err == nil {
			next, counts[t.name], err = s.loadTable(ctx, tx, a, &t)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// A row that the database refused may be damaged, which only the checksum tells.
	left, errSum := a.finish()
	if err = cmp.Or(errSum, err); err == nil && (!next.End || left > 0) {
		return damaged(errors.New("it goes on after its last table"))
	}
	return err
}

// loadTable inserts rows up to the next line that is none, and returns that.
func (s *Store) loadTable(ctx context.Context, tx *sql.Tx, a *archive, t *table) (next line[json.RawMessage], count int, err error) {
	places, ownIDs := make([]string, len(t.columns)), ""
	for i := range places {
		places[i] = fmt.Sprint("$", i+1)
	}
	if s.postgres != nil && t.numbered {
		ownIDs = "OVERRIDING SYSTEM VALUE"
	}
	insert, err := tx.PrepareContext(ctx, fmt.Sprintf(`INSERT INTO %s (%s) %s VALUES (%s)`, t.name, t.list(), ownIDs, strings.Join(places, ", ")))
	if err != nil {
		return next, 0, err
	}
	defer func() { _ = insert.Close() }()
	for ; ; count++ {
		next = line[json.RawMessage]{}
		if err = a.next(&next); err != nil || next.Row == nil {
			break
		}
		cells, err := t.decode(next.Row)
		if err == nil {
			_, err = insert.ExecContext(ctx, cells...)
		}
		if err != nil {
			return next, count, err
		}
	}
	if err == nil && ownIDs != "" {
		_, err = tx.ExecContext(ctx, `SELECT setval(pg_get_serial_sequence($1, 'id'), MAX(id)) FROM `+t.name, t.name)
	}
	return next, count, err
}

func (t *table) decode(row []json.RawMessage) ([]any, error) {
	cells := t.cells()
	if len(row) != len(cells) {
		return nil, damaged(fmt.Errorf("a row of %s has %d values", t.name, len(row)))
	}
	for i, value := range row {
		if err := json.Unmarshal(value, cells[i]); err != nil {
			return nil, damaged(err)
		}
	}
	return cells, nil
}
