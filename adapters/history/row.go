package history

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// row is one row of a table.
type row struct {
	*table
	at    location
	cells []string
}

// get returns the cell of the first of the named columns that is not empty.
func (r row) get(names ...string) string {
	for _, name := range names {
		if i, ok := r.index[name]; ok && i < len(r.cells) {
			if cell := strings.TrimSpace(r.cells[i]); cell != "" {
				return cell
			}
		}
	}
	return ""
}

func (r row) blank() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// repeatsHeader is true of the header of a second export that was appended to the first.
func (r row) repeatsHeader() bool {
	return slices.EqualFunc(r.cells, r.header, func(cell, name string) bool { return columnName(cell) == name })
}

// eachRow calls visit for each row below the header that is not blank.
func (in *reader) eachRow(t *table, visit func(row) error) error {
	if err := in.skipLines(t.headerLine); err != nil {
		return err
	}
	in.guard.delimiter = []byte(t.delimiter)
	next := func() (row, error) { return in.nextPlainRow(t) }
	if t.quoted {
		rows := t.csvReader(in.text)
		next = func() (row, error) { return nextQuotedRow(t, rows) }
	}
	for {
		r, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		in.guard.rowEnded() // The guard limits the bytes of one row.
		if r.blank() || r.repeatsHeader() {
			continue
		}
		if err := visit(r); err != nil {
			return fmt.Errorf("%s: %w", r.at, err)
		}
	}
}

// nextQuotedRow reads a row whose cells may stand in quotes.
func nextQuotedRow(t *table, rows *csv.Reader) (row, error) {
	cells, err := rows.Read()
	if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
		return row{}, fmt.Errorf("line %d: %w; put a cell that has a quote in quotes, and double the quote",
			t.headerLine+parseErr.StartLine, parseErr.Err)
	}
	if err != nil {
		return row{}, err
	}
	line, _ := rows.FieldPos(0)
	return row{table: t, at: location{line: t.headerLine + line}, cells: cells}, nil
}

// nextPlainRow reads a row without quoting. sacct prints a line break in a name or a comment as it is, so such a
// row spans several lines, which are joined here.
func (in *reader) nextPlainRow(t *table) (row, error) {
	line, err := in.nextLine()
	if err != nil {
		return row{}, err
	}
	r := row{table: t, at: location{line: in.line}, cells: strings.Split(line, t.delimiter)}
	var pending strings.Builder // The lines that are yet to be appended to the row's last cell.
	for line != "" && r.continuesOnNextLine() {
		more, err := in.nextLine()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return row{}, err
		}
		cells := strings.Split(more, t.delimiter)
		last := len(r.cells) - 1
		if last > 0 && len(cells) == len(t.names) {
			break // The next line is a whole row, so r was cut short.
		}
		pending.WriteString("\n" + cells[0])
		if len(cells) > 1 {
			r.cells[last] += pending.String()
			r.cells = append(r.cells, cells[1:]...)
			pending.Reset()
		}
	}
	return r, nil
}

// continuesOnNextLine reports whether a line break in a column of free text has cut the row. Usually such a row has
// too few cells, and ends in a column of free text.
//
// A delimiter inside a text may give a cut row enough cells. That can be seen only under sacct --parsable, which ends
// each row with a delimiter: a whole row's last cell is then empty, and the last column has no name.
func (r row) continuesOnNextLine() bool {
	last := len(r.cells) - 1
	if len(r.cells) < len(r.names) {
		return slices.Contains(freeTextColumns, r.names[last])
	}
	lastColumn := len(r.names) - 1
	endsInDelimiter := lastColumn > 0 && r.names[lastColumn] == ""
	return endsInDelimiter && slices.Contains(freeTextColumns, r.names[lastColumn-1]) && strings.TrimSpace(r.cells[last]) != ""
}

// checkWidth refuses a row whose cells cannot be matched to the columns. Surplus cells are allowed if they are empty,
// and missing cells if their columns have no name.
func (r row) checkWidth() error {
	n := min(len(r.cells), len(r.names))
	if !(row{cells: r.cells[n:]}).blank() {
		return fmt.Errorf("there are %d cells for %d columns; a cell that holds %q needs quotes, or the file another delimiter",
			len(r.cells), len(r.names), r.delimiter)
	}
	// The names of the columns without a cell are put in a row only to test whether all are blank.
	if !(row{cells: r.names[n:]}).blank() {
		return fmt.Errorf("there are only %d cells for %d columns; complete the row or remove it",
			len(r.cells), len(r.names))
	}
	return nil
}
