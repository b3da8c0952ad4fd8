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
	// quoted says that cells may stand in quotes, as a spreadsheet puts them and sacct does not.
	quoted bool
	// names are the columns as columnName spells them, and index finds the first of each name.
	names []string
	index map[string]int
	// headerLine is zero if there is no header.
	headerLine int
}

// tableOf returns a table without columns, and the cells of a line of it.
func tableOf(line, delimiter string) (*table, []string) {
	t := &table{delimiter: delimiter, index: map[string]int{}}
	t.quoted = delimiter == "," || delimiter == ";" || delimiter == "\t" || delimiter == "|" && strings.HasPrefix(line, `"`)
	if t.quoted {
		if cells, err := t.csvReader(strings.NewReader(line)).Read(); err == nil {
			return t, cells
		}
	}
	return t, strings.Split(line, delimiter)
}

func (t *table) withColumns(cells []string) *table {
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
			t, cells := tableOf(line, delimiter)
			t.headerLine = i + 1
			if t.withColumns(cells).complete() {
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

// headerless takes the delimiter that cuts one of the first lines into as many cells as there are columns.
func headerless(head, columns []string) (*table, error) {
	for _, line := range head[:min(len(head), titleLines)] {
		for _, delimiter := range delimitersFor(line) {
			t, cells := tableOf(line, delimiter)
			if len(cells) == len(columns) {
				return t.withColumns(columns), nil
			}
			if len(cells) == len(columns)+1 && cells[len(columns)] == "" { // sacct --parsable
				return t.withColumns(append(slices.Clip(columns), "")), nil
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
