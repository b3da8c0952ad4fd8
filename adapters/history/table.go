package history

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// titleLines is how many lines may stand above a header.
const titleLines = 100

// table is the layout of a text in rows and columns.
type table struct {
	delimiter string
	// names are the columns as columnName spells them, and index finds the first of each name.
	names []string
	index map[string]int
	// headerLine is zero if there is no header.
	headerLine int
}

func newTable(delimiter string, cells []string, headerLine int) *table {
	t := &table{delimiter: delimiter, index: map[string]int{}, headerLine: headerLine}
	for i, cell := range cells {
		t.names = append(t.names, columnName(cell))
		if !t.has(t.names[i]) {
			t.index[t.names[i]] = i
		}
	}
	return t
}

// columnName makes one of "Job ID", "job_id" and sacct's "JobID%20".
func columnName(cell string) string {
	cell, _, _ = strings.Cut(cell, "%")
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, cell)
}

func (t *table) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { _, ok := t.index[name]; return ok })
}

func (t *table) isSacct() bool { return t.has("jobid", "jobidraw") && !t.has("submitted", "runtime") }

func (t *table) complete() bool {
	if t.isSacct() {
		return checkSacctHeader(t) == nil
	}
	return checkCSVHeader(t) == nil
}

// known counts the columns that some reader has a use for.
func (t *table) known() (n int) {
	for name := range t.index {
		if slices.Contains(csvColumns, name) || slices.Contains(sacctColumns, name) {
			n++
		}
	}
	return n
}

// quoted says whether the delimiter is a spreadsheet's, whose cells may stand in quotes.
func (t *table) quoted() bool { return t.delimiter == "," || t.delimiter == ";" || t.delimiter == "\t" }

// firstGap finds what stands between the first two words of a line, which is sacct's --delimiter.
var firstGap = regexp.MustCompile(`^\w+([^\w\s]+|\s+[^\w\s]+\s+)`)

func delimitersFor(line string) []string {
	delimiters := []string{",", ";", "\t", "|"}
	if m := firstGap.FindStringSubmatch(line); m != nil && !strings.ContainsAny(m[1], `,;"`) {
		// A custom delimiter goes first, since "|" also splits what "|#" does.
		return append([]string{m[1]}, delimiters...)
	}
	return delimiters
}

// findTable finds the header among the first lines, or lays out the given columns.
func findTable(head, columns []string) (*table, error) {
	var best *table
	for i, line := range head[:min(len(head), titleLines)] {
		for _, delimiter := range delimitersFor(line) {
			t := newTable(delimiter, splitHeader(line, delimiter), i+1)
			if t.complete() {
				return t, nil
			}
			if t.known() >= 2 && (best == nil || t.known() > best.known()) {
				best = t
			}
		}
	}
	switch {
	case len(columns) > 0:
		return headerless(head, columns)
	case best != nil:
		return best, nil // Its reader says what it lacks.
	case slices.ContainsFunc(head, func(line string) bool { return strings.HasPrefix(line, "-------") }):
		return nil, errors.New("this looks like sacct's table for people, which cuts values short; run sacct again with --parsable2")
	}
	return nil, errors.New("no header found: a CSV needs the columns id, submitted, gpus and runtime, and sacct --parsable2 " +
		"needs JobID, Submit, Elapsed and AllocTRES; if the file has no header, name its columns with --columns")
}

func splitHeader(line, delimiter string) []string {
	if t := (table{delimiter: delimiter}); t.quoted() {
		if cells, err := t.csvReader(strings.NewReader(line)).Read(); err == nil {
			return cells
		}
	}
	return strings.Split(line, delimiter)
}

// headerless takes the delimiter that cuts one of the first lines into as many cells as there are columns.
func headerless(head, columns []string) (*table, error) {
	for _, line := range head[:min(len(head), titleLines)] {
		for _, delimiter := range delimitersFor(line) {
			cells := splitHeader(line, delimiter)
			if len(cells) == len(columns) {
				return newTable(delimiter, columns, 0), nil
			}
			if len(cells) == len(columns)+1 && cells[len(columns)] == "" { // sacct --parsable
				return newTable(delimiter, append(slices.Clip(columns), ""), 0), nil
			}
		}
	}
	return nil, fmt.Errorf("%d columns are named, but no row at the top has that many cells; name every column, in order", len(columns))
}

func (t *table) csvReader(r io.Reader) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = rune(t.delimiter[0]), -1, true
	rows.TrimLeadingSpace = t.delimiter != "\t"
	return rows
}

// row is one row of a table.
type row struct {
	*table
	at    place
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
	return slices.EqualFunc(r.cells, r.names, func(cell, name string) bool { return columnName(cell) == name })
}

// eachRow calls visit for each row below the header that is not blank.
func (in *reading) eachRow(t *table, visit func(row) error) error {
	for in.line < t.headerLine {
		if _, err := in.nextLine(); err != nil {
			return err
		}
	}
	next := func() (row, error) { return in.nextPlainRow(t) }
	if t.quoted() {
		rows := t.csvReader(in.text)
		next = func() (row, error) { return nextQuotedRow(t, rows) }
	}
	for {
		r, err := next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		in.guard.rowEnded()
		if r.blank() || r.repeatsHeader() {
			continue
		}
		if err := visit(r); err != nil {
			return fmt.Errorf("%s: %w", r.at, err)
		}
	}
}

func nextQuotedRow(t *table, rows *csv.Reader) (row, error) {
	cells, err := rows.Read()
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		return row{}, fmt.Errorf("line %d: %w; put a cell that has a quote in quotes, and double the quote", t.headerLine+bad.StartLine, bad.Err)
	}
	if err != nil {
		return row{}, err
	}
	line, _ := rows.FieldPos(0)
	return row{table: t, at: place{line: t.headerLine + line}, cells: cells}, nil
}

// nextPlainRow reads a row without quoting, in which sacct leaves line breaks as they are.
func (in *reading) nextPlainRow(t *table) (row, error) {
	line, err := in.nextLine()
	if err != nil {
		return row{}, err
	}
	r := row{table: t, at: place{line: in.line}, cells: strings.Split(line, t.delimiter)}
	var open strings.Builder // The last cell, while lines are added to it.
	for len(r.cells) < len(t.names) && line != "" && slices.Contains(freeText, t.names[len(r.cells)-1]) {
		more, err := in.nextLine()
		if err == io.EOF {
			break
		}
		if err != nil {
			return row{}, err
		}
		cells, last := strings.Split(more, t.delimiter), len(r.cells)-1
		if last > 0 && len(cells) == len(t.names) {
			break // A whole row follows, so this one was cut short.
		}
		open.WriteString("\n" + cells[0])
		if len(cells) > 1 {
			r.cells[last] += open.String()
			r.cells = append(r.cells, cells[1:]...)
			open.Reset()
		}
	}
	return r, nil
}

// checkWidth refuses a row whose cells cannot be matched to the columns. Empty cells past the end,
// and columns without a name, do not count.
func (r row) checkWidth() error {
	n := min(len(r.cells), len(r.names))
	if !(row{cells: r.cells[n:]}).blank() {
		return fmt.Errorf("there are %d cells for %d columns; a cell that holds %q needs quotes, or the file another delimiter",
			len(r.cells), len(r.names), r.delimiter)
	}
	if !(row{cells: r.names[n:]}).blank() {
		return fmt.Errorf("there are only %d cells for %d columns; complete the row or remove it", len(r.cells), len(r.names))
	}
	return nil
}
