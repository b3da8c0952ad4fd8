package history

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// table is the layout of a CSV or of sacct's text: its delimiter and its columns. The rows are read in row.go.
type table struct {
	delimiter string
	// quoted says that cells may stand in quotes, as a spreadsheet puts them and sacct does not.
	quoted bool
	// names are the columns as columnName spells them, and index finds the first of each name.
	names []string
	index map[string]int
	// headerLine is the number of the header's line, from 1. It is zero if there is no header.
	headerLine int
	// header is that line's cells as columnName spells them. They differ from names if the user named the columns.
	header []string
	// note says what became of the header, if the user named the columns.
	note string
}

// newTable returns a table with a delimiter but no columns yet, and the cells into which that table splits the
// line.
func newTable(line, delimiter string) (*table, []string) {
	t := &table{delimiter: delimiter, index: map[string]int{}}
	t.quoted = delimiter == "," || delimiter == ";" || delimiter == "\t" || delimiter == "|" && strings.HasPrefix(line, `"`)
	if t.quoted {
		if cells, err := t.csvReader(strings.NewReader(line)).Read(); err == nil {
			return t, cells
		}
	}
	return t, strings.Split(line, delimiter)
}

// withColumns names the table's columns by the cells of a header, and returns the table.
func (t *table) withColumns(cells []string) *table {
	t.names = columnNames(cells)
	t.header = t.names
	for i, name := range t.names {
		if !t.has(name) {
			t.index[name] = i
		}
	}
	return t
}

func columnNames(cells []string) []string {
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = columnName(cell)
	}
	return names
}

// columnName normalises a header's cell: "Job ID", "job_id" and sacct's "JobID%20" all give "jobid".
func columnName(cell string) string {
	cell, _, _ = strings.Cut(cell, "%")
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, cell)
}

// has reports whether the table has any of the named columns.
func (t *table) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { _, ok := t.index[name]; return ok })
}

// isSacct tells sacct's columns from those of Dayahead's CSV.
func (t *table) isSacct() bool { return t.has("jobid", "jobidraw") && !t.has("submitted", "runtime") }

// hasRequiredColumns reports whether the table has all the columns that its format needs.
func (t *table) hasRequiredColumns() bool {
	if t.isSacct() {
		return checkSacctHeader(t) == nil
	}
	return checkCSVHeader(t) == nil
}

// knownColumns counts the columns that the reader of CSV or of sacct's text has a use for.
func (t *table) knownColumns() (n int) {
	for name := range t.index {
		if slices.Contains(csvColumns, name) || slices.Contains(sacctColumns, name) {
			n++
		}
	}
	return n
}

// firstDelimiter finds what stands between the first two words of a line, which is sacct's --delimiter.
var firstDelimiter = regexp.MustCompile(`^\w+([^\w\s]+|\s+[^\w\s]+\s+)`)

// delimitersFor returns the delimiters to try on a line, the likeliest first.
func delimitersFor(line string) []string {
	delimiters := []string{",", ";", "\t", "|"}
	if m := firstDelimiter.FindStringSubmatch(line); m != nil && !strings.ContainsAny(m[1], `,;"`) {
		// A custom delimiter goes first, since "|" also splits what "|#" does.
		return append([]string{m[1]}, delimiters...)
	}
	return delimiters
}

// findTable finds the layout of a table from its first lines, head. columns are those that the user named, if any.
func findTable(head, columns []string) (*table, error) {
	head = head[:min(len(head), maxLinesBeforeHeader)]
	t := findHeader(head)
	switch {
	case len(columns) > 0:
		return tableWithColumns(head, columns, t)
	case t != nil:
		return t, nil // If columns are missing, readCSV or readSacct says which.
	case slices.ContainsFunc(head, func(line string) bool { return strings.HasPrefix(line, "-------") }):
		return nil, errors.New("this looks like sacct's table for people, which cuts values short; run sacct again with --parsable2")
	}
	return nil, errors.New("no header found: a CSV needs the columns id, submitted, gpus and runtime, and sacct --parsable2 " +
		"needs JobID, Submit, Elapsed and AllocTRES; " + nameTheColumns)
}

// nameTheColumns is the way out for a table whose header lacks a required column.
const nameTheColumns = "if the columns have other names or none, name them all in order with --columns"

// findHeader looks for a header with all required columns, trying each delimiter. If there is none, it returns the table
// of the line that comes closest to a header, or nil.
func findHeader(head []string) *table {
	var best *table
	for i, line := range head {
		for _, delimiter := range delimitersFor(line) {
			t, cells := newTable(line, delimiter)
			t.headerLine = i + 1
			if t.withColumns(cells).hasRequiredColumns() {
				return t
			}
			if t.knownColumns() >= 2 && (best == nil || t.knownColumns() > best.knownColumns()) {
				best = t
			}
		}
	}
	return best
}

// csvReader returns a reader of rows with quoted cells, which allows rows of any width.
func (t *table) csvReader(r io.Reader) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma = rune(t.delimiter[0])
	rows.FieldsPerRecord = -1
	rows.ReuseRecord = true
	rows.TrimLeadingSpace = t.delimiter != "\t"
	return rows
}
