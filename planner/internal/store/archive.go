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

// A backup is lines of JSON in one zstd frame, whose checksum covers them all:
//
//	{"dayahead_backup":1,"schema":6,"at":"2026-03-03T09:00:00Z"}
//	{"table":"learned","columns":["cluster","until"]}
//	{"row":["main",1772528400]}
//	{"end":true}
//
// Bytes are in base64. A floating-point number is a string, since JSON has no infinity.
const backupFormat = 1

type header struct {
	Format int       `json:"dayahead_backup"`
	Schema int       `json:"schema"`
	At     time.Time `json:"at"`
}

// line is any after the header. It begins a table, is a row of that table, or is the last.
type line[Cell any] struct {
	Table   string   `json:"table,omitzero"`
	Columns []string `json:"columns,omitzero"`
	Row     []Cell   `json:"row,omitzero"`
	End     bool     `json:"end,omitzero"`
}

type float float64

func (f float) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(f), 'g', -1, 64), nil
}

func (f *float) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	*f = float(value)
	return err
}

// cells returns a place for each column's value, or NULL, that both database/sql and JSON can fill and read.
func (t *table) cells() []any {
	cells := make([]any, len(t.kinds))
	for i, kind := range t.kinds {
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

// archive reads a backup. That it is sound is known only once finish has returned.
type archive struct {
	header
	frame *zstd.Decoder
	lines *bufio.Scanner
}

// longestLine is above the gigabyte that a database holds in one value, in base64.
const longestLine = 1500 << 20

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
	switch err = a.next(&a.header); {
	case err != nil || a.Format < 1 || a.Schema < 1:
		err = errors.New("this is not a backup; give a file that dayahead backup wrote, as it wrote it")
	case a.Format > backupFormat || a.Schema > lastVersion():
		err = fmt.Errorf("the backup is of a newer Dayahead (format %d, schema %d); restore it with that one", a.Format, a.Schema)
	default:
		return a, nil
	}
	defer a.close()
	// The header itself may be what is damaged.
	if _, errSum := a.finish(); errSum != nil && !errors.Is(errSum, zstd.ErrMagicMismatch) {
		return nil, errSum
	}
	return nil, err
}

func (a *archive) close() { a.frame.Close() }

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
