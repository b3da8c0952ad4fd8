package history

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// tableWithColumns returns a table with the columns that the user named. They replace the header, which is the last
// line above the first job that has a cell for each column. own is the table that findHeader found, or nil.
func tableWithColumns(head, columns []string, own *table) (*table, error) {
	ownIsUsable := own != nil && own.hasRequiredColumns()
	first := 0
	if ownIsUsable {
		// Only that line can be the header.
		first = own.headerLine - 1
		head = head[:own.headerLine]
	}
	var withHeader *table
	for i := first; i < len(head); i++ {
		r, ok := rowWithColumns(head[i], columns)
		switch {
		case !ok || r.blank():
		case !r.hasNumbers() || r.countsColumns():
			withHeader = r.table
			withHeader.headerLine = i + 1
			withHeader.header = columnNames(r.cells)
			withHeader.note = fmt.Sprintf("header, replaced by --columns: %.80q", head[i])
		case withHeader != nil:
			return withHeader, nil
		default:
			return r.table, nil
		}
	}
	switch {
	case withHeader != nil:
		return withHeader, nil
	case ownIsUsable:
		own.note = fmt.Sprintf("header of %d columns, kept since --columns names %d", len(own.names), len(columns))
		return own, nil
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

// countsColumns is true of the header "0,1,2,3", which pandas writes for columns that have no names.
func (r row) countsColumns() bool {
	for i, cell := range r.cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}
