package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/klauspost/compress/zstd"
)

// backupFormat is the version of the format of a backup. A backup is lines of JSON in one zstd frame, whose checksum covers them all:
//
//	{"dayahead_backup":1,"schema":6,"at":"2026-03-03T09:00:00Z"}
//	{"table":"learned","columns":["cluster","until"]}
//	{"row":["main",1772528400]}
//	{"end":true}
//
// Bytes are in base64. A floating-point number is a string, since JSON has no infinity.
const backupFormat = 1

// header is a backup's first line. Schema is the version of the store's schema.
type header struct {
	Format int       `json:"dayahead_backup"`
	Schema int       `json:"schema"`
	At     time.Time `json:"at"`
}

// line is any line after the header. It begins a table, is a row of that table, or ends the backup.
type line[Cell any] struct {
	Table   string   `json:"table,omitzero"`
	Columns []string `json:"columns,omitzero"`
	Row     []Cell   `json:"row,omitzero"`
	End     bool     `json:"end,omitzero"`
}

// float is a number that JSON holds as a string.
type float float64

func (f float) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(f), 'g', -1, 64), nil
}

func (f *float) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	*f = float(value)
	return err
}

// cells returns a pointer for each column, through which both database/sql and JSON can read and write a value or NULL.
func (t *table) cells() []any {
	cells := make([]any, len(t.columnTypes))
	for i, kind := range t.columnTypes {
		switch kind {
		case "INTEGER", "BIGINT":
			cells[i] = new(*int64)
		case "BOOLEAN":
			cells[i] = new(*bool)
		case "DOUBLE PRECISION":
			cells[i] = new(*float)
		case "BLOB":
			cells[i] = new([]byte)
		default:
			cells[i] = new(*string)
		}
	}
	return cells
}

// archive reads a backup. The checksum comes last, so only finish tells whether what was read is sound.
type archive struct {
	header
	frame *zstd.Decoder
	lines *bufio.Scanner
}

// damaged returns the error for a backup that cannot be restored.
func damaged(cause error) error {
	return fmt.Errorf("the backup is cut off or damaged (%w); nothing was restored, so try another copy", cause)
}

// openArchive reads the header. The archive must be closed if there is no error.
func openArchive(r io.Reader) (*archive, error) {
	frame, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	a := &archive{frame: frame, lines: bufio.NewScanner(frame)}
	a.lines.Buffer(nil, longestLine)
	err = a.next(&a.header)
	switch {
	case err != nil || a.Format < 1 || a.Schema < 1:
		err = errors.New("this is not a backup; give a file that dayahead backup wrote, as it wrote it")
	case a.Format > backupFormat || a.Schema > lastVersion():
		err = fmt.Errorf("the backup is of a newer Dayahead (format %d, schema %d); restore it with that one", a.Format, a.Schema)
	default:
		return a, nil
	}
	defer a.close()
	// The header itself may be what is damaged.
	if _, errChecksum := a.finish(); errChecksum != nil && !errors.Is(errChecksum, zstd.ErrMagicMismatch) {
		return nil, errChecksum
	}
	return nil, err
}

func (a *archive) close() { a.frame.Close() }

// next decodes the next line. The end of the backup is an error.
func (a *archive) next(into any) error {
	more := a.lines.Scan()
	err := a.lines.Err()
	switch {
	case err != nil:
	case more:
		err = json.Unmarshal(a.lines.Bytes(), into)
	default:
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return damaged(err)
	}
	return nil
}

// finish reads on to the checksum, and returns how many lines were left.
func (a *archive) finish() (left int, err error) {
	for a.lines.Scan() {
		left++
	}
	if err := a.lines.Err(); err != nil {
		return left, damaged(err)
	}
	return left, nil
}
