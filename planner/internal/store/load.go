package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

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
