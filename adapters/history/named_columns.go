package history

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// tableWithColumns returns a table with the columns that the user named. head is the file's first lines, and found the
// table that findHeader made of them, or nil.
//
// The names replace the file's header, if it has one. Among the lines that have a cell for each named column, the
// header is the last one above the first job. If found has all required columns but another number of them than were
// named, it is returned with a note, and the names are not used.
func tableWithColumns(head, columns []string, found *table) (*table, error) {
	foundIsUsable := found != nil && found.hasRequiredColumns()
	first := 0
	if foundIsUsable {
		// Only the line of the header that was found is tried.
		first = found.headerLine - 1
		head = head[:found.headerLine]
	}
	var withHeader *table
	for i := first; i < len(head); i++ {
		r, ok := rowWithColumns(head[i], columns)
		switch {
		case !ok || r.blank():
		case !r.hasNumbers() || r.isColumnNumbers(): // The line is no job, so it may be the header.
			withHeader = r.table
			withHeader.headerLine = i + 1
			withHeader.header = columnNames(r.cells)
			withHeader.note = fmt.Sprintf("header, replaced by --columns: %.80q", head[i])
		case withHeader != nil: // The line is the first job.
			return withHeader, nil
		default: // The line is the first job, and the file has no header.
			return r.table, nil
		}
	}
	switch {
	case withHeader != nil:
		return withHeader, nil
	case foundIsUsable:
		found.note = fmt.Sprintf("header of %d columns, kept since --columns names %d", len(found.names), len(columns))
		return found, nil
	}
	return nil, fmt.Errorf("%d columns are named, but no row at the top has that many cells; name every column, in order",
		len(columns))
}

// rowWithColumns returns a line as a row of a new table, by the delimiter that gives it a cell for each column. It
// returns false if no delimiter does.
func rowWithColumns(line string, columns []string) (row, bool) {
	for _, delimiter := range delimitersFor(line) {
		t, cells := newTable(line, delimiter)
		if len(cells) == len(columns) {
			return row{table: t.withColumns(columns), cells: cells}, true
		}
		if len(cells) == len(columns)+1 && cells[len(columns)] == "" { // sacct --parsable ends each row with a delimiter.
			return row{table: t.withColumns(append(slices.Clip(columns), "")), cells: cells}, true
		}
	}
	return row{}, false
}

// hasNumbers tells a job from a header or a title: in a job, some column of counts or times begins with a digit.
func (r row) hasNumbers() bool {
	return slices.ContainsFunc(strings.Fields("submitted gpus runtime jobid jobidraw submit elapsed elapsedraw"),
		func(name string) bool { return beginsWithDigit(r.get(name)) })
}

// isColumnNumbers is true of the header "0,1,2,3", which pandas writes for columns that have no names.
func (r row) isColumnNumbers() bool {
	for i, cell := range r.cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}
