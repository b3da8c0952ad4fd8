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

// load inserts all of a backup's rows into a store that has the backup's schema, and counts them by table.
func (s *Store) load(ctx context.Context, tx *sql.Tx, backup *archive, counts map[string]int) error {
	tables, err := tablesAt(ctx, backup.Schema)
	if err != nil {
		return err
	}
	var next line[json.RawMessage]
	err = backup.next(&next)
	for _, t := range backedUp(tables) {
		if err == nil && (next.Table != t.name || !slices.Equal(next.Columns, t.columns)) {
			err = damaged(fmt.Errorf("it lacks the table %s of schema %d", t.name, backup.Schema))
		}
		if err == nil {
			next, counts[t.name], err = s.loadTable(ctx, tx, backup, &t)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// A row that the database refused may be damaged, which only the checksum tells.
	linesLeft, errChecksum := backup.finish()
	err = cmp.Or(errChecksum, err)
	if err == nil && (!next.End || linesLeft > 0) {
		return damaged(errors.New("it goes on after its last table"))
	}
	return err
}

// loadTable inserts one table's rows. It returns the first line that is not a row, and the number of rows.
func (s *Store) loadTable(ctx context.Context, tx *sql.Tx, backup *archive, t *table) (next line[json.RawMessage], count int, err error) {
	placeholders := make([]string, len(t.columns))
	for i := range placeholders {
		placeholders[i] = fmt.Sprint("$", i+1)
	}
	// The rows keep their IDs, which PostgreSQL must be told. Afterwards its sequence is set past them.
	keepIDs := ""
	if s.postgres != nil && t.autoID {
		keepIDs = "OVERRIDING SYSTEM VALUE"
	}
	statement := fmt.Sprintf(`INSERT INTO %s (%s) %s VALUES (%s)`, t.name, t.columnList(), keepIDs, strings.Join(placeholders, ", "))
	insert, err := tx.PrepareContext(ctx, statement)
	if err != nil {
		return next, 0, err
	}
	defer func() { _ = insert.Close() }()
	for ; ; count++ {
		next = line[json.RawMessage]{}
		if err = backup.next(&next); err != nil || next.Row == nil {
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
	if err == nil && keepIDs != "" {
		_, err = tx.ExecContext(ctx, `SELECT setval(pg_get_serial_sequence($1, 'id'), MAX(id)) FROM `+t.name, t.name)
	}
	return next, count, err
}

// decode turns a backup's row into the arguments of an INSERT.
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
