package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/klauspost/compress/zstd"
)

// ErrNoStore says that a location holds no store, so that Open would create one.
var ErrNoStore = errors.New("there is no store")

// errNeverUsed is the usual case of ErrNoStore. The other is errFileLost.
var errNeverUsed = fmt.Errorf("%w; dayahead run has not run with this configuration", ErrNoStore)

// Contents tells what a backup holds.
type Contents struct {
	At time.Time
	// Rows has the number of rows in each table.
	Rows map[string]int
}

// withReadOnlyView calls work with a transaction that sees a store as it is at one moment, and with its schema's version.
// Unlike Open, it creates and upgrades nothing, so it does not disturb an older sidecar that is still running.
// It returns ErrNoStore if there is no store yet.
func withReadOnlyView(ctx context.Context, location string, work func(s *Store, tx *sql.Tx, version int) error) (err error) {
	if IsFile(location) && isFileLost(location) {
		return (&Store{name: location}).wrap(errFileLost)
	}
	_, errStat := os.Stat(location)
	if location == InMemory || IsFile(location) && errors.Is(errStat, fs.ErrNotExist) {
		return (&Store{name: location}).wrap(errNeverUsed)
	}
	s, err := connect(location)
	if err != nil {
		return err
	}
	defer func() { err = s.wrap(errors.Join(err, s.db.Close())) }()
	if err := s.checkSessions(ctx); err != nil {
		return err
	}
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It has written nothing.
	version, err := s.version(ctx, tx)
	if err != nil {
		return err
	}
	if version == 0 {
		return errNeverUsed
	}
	return work(s, tx, version)
}

// Backup writes all that a store holds, in a form that restores into either database.
func Backup(ctx context.Context, location string, to io.Writer, now time.Time) (Contents, error) {
	c := Contents{At: now.UTC().Truncate(time.Second), Rows: map[string]int{}}
	// Most of the data is compressed already. Entropy coding of all literals still wins back what base64 adds to that data.
	frame, err := zstd.NewWriter(to, zstd.WithEncoderConcurrency(1), zstd.WithAllLitEntropyCompression(true))
	if err != nil {
		return c, err
	}
	return c, withReadOnlyView(ctx, location, func(_ *Store, tx *sql.Tx, version int) error {
		tables, err := tablesAt(ctx, version)
		if err != nil {
			return err
		}
		lines := json.NewEncoder(frame)
		if err := lines.Encode(header{backupFormat, version, c.At}); err != nil {
			return err
		}
		for _, t := range backedUp(tables) {
			if c.Rows[t.name], err = t.dump(ctx, tx, lines); err != nil {
				return err
			}
		}
		return errors.Join(lines.Encode(line[any]{End: true}), frame.Close())
	})
}

// dump writes a table's columns and rows as lines of a backup, and returns the number of rows.
func (t *table) dump(ctx context.Context, tx *sql.Tx, lines *json.Encoder) (count int, err error) {
	rows, err := tx.QueryContext(ctx, `SELECT `+t.columnList()+` FROM `+t.name+` ORDER BY 1`)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	err = lines.Encode(line[any]{Table: t.name, Columns: t.columns})
	cells := t.cells()
	for ; err == nil && rows.Next(); count++ {
		if err = rows.Scan(cells...); err == nil {
			err = lines.Encode(line[any]{Row: cells})
		}
	}
	return count, errors.Join(err, rows.Err())
}
