// Package history reads what a cluster ran in the past: Dayahead's own CSV, the output of sacct as parsable text or
// JSON, replies of slurmrestd's accounting, and the Standard Workload Format (SWF).
//
// Start at [Read], which tells the formats apart by content. Whatever it leaves out or assumes is counted in a
// [Note], and a value that it cannot read is an error that names the line. Each format has a file of its own. Both
// forms of sacct's output become a list of runs, which runs.go joins into jobs. docs/history.md describes the
// formats for users.
package history

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"dayahead/model"
)

// Options supplies what a file does not say. The zero value serves most files.
type Options struct {
	// Zone is the time zone of times written without one. Nil means UTC, and the history then gets a Note if it has
	// such times.
	Zone *time.Location
	// DateOrder settles dates such as 03/04/2026: "dmy" or "mdy".
	DateOrder string
	// Columns names the columns of a file that has no header.
	Columns []string
	// GPUsPerProcessor turns the processors of an SWF file into GPUs, rounded up. Zero means 1.
	GPUsPerProcessor float64
}

// History is what was read.
type History struct {
	// Format is "CSV", "sacct text", "sacct JSON" or "SWF".
	Format string
	// Records are sorted by submission, and their IDs are unique. There is at least one.
	Records []model.Record
	Notes   []Note
}

// Read reads a history in any of the formats, gzipped or not. One with no job to replay is an error.
func Read(r io.Reader, o Options) (History, error) {
	in, err := newReader(r, o)
	if err != nil {
		return History{}, err
	}
	return in.read()
}

// reader is the state of one call of Read: the text, the parser of its times, and the records and notes so far.
type reader struct {
	*source
	collector
	options Options
	times   timeParser
	// since is the earliest submission that is kept of sacct's output. It is zero to keep all.
	since time.Time
}

func newReader(r io.Reader, o Options) (*reader, error) {
	if o.DateOrder != "" && o.DateOrder != dayFirst && o.DateOrder != monthFirst {
		return nil, fmt.Errorf("the date order %q is unknown; write dmy or mdy", o.DateOrder)
	}
	// Written as a negation, this refuses NaN too.
	if !(o.GPUsPerProcessor >= 0 && o.GPUsPerProcessor <= maxGPUs) {
		return nil, errors.New("the GPUs per processor must be a positive number, such as 8 or 0.125")
	}
	src, err := newSource(r)
	if err != nil {
		return nil, err
	}
	return &reader{source: src, options: o, times: timeParser{zone: o.Zone, order: o.DateOrder}}, nil
}

// readAnyFormat tells the format from the first lines, reads the whole text, and returns the format's name.
func (in *reader) readAnyFormat() (format string, err error) {
	head := in.headLines()
	switch {
	case len(head) == 0:
		return "", errors.New("the history is empty")
	case looksLikeJSON(head):
		return "sacct JSON", in.readJSON()
	case looksLikeSWF(head):
		return "SWF", in.readSWF()
	}
	t, err := findTable(head, in.options.Columns)
	if err != nil {
		return in.readBelowTitle(head, err)
	}
	if t.isSacct() {
		return "sacct text", in.readSacct(t)
	}
	return "CSV", in.readCSV(t)
}

// readBelowTitle reads JSON or SWF that has other lines above it, such as a prompt or a warning. If it finds
// neither, it returns errNoTable.
func (in *reader) readBelowTitle(head []string, errNoTable error) (format string, err error) {
	for i := 1; i < min(len(head), maxLinesBeforeHeader); i++ {
		read := in.readJSON
		switch {
		case looksLikeJSON(head[i:]):
			format = "sacct JSON"
		case looksLikeSWF(head[i:]):
			format = "SWF"
			read = in.readSWF
		default:
			continue
		}
		title := strings.TrimSpace(strings.Join(head[:i], " "))
		in.note(location{line: 1}, fmt.Sprintf("text above the %s, ignored: %.80q", format, title))
		if err := in.skipLines(i); err != nil {
			return "", err
		}
		return format, read()
	}
	return "", errNoTable
}

// read reads the text to its end and returns the history.
func (in *reader) read() (History, error) {
	format, err := in.readAnyFormat()
	if err != nil {
		return History{}, err
	}
	if in.times.assumedUTC > 0 {
		in.notes = append(in.notes, Note{
			Text:  "time without a zone, read as UTC; give the cluster's zone if it is another",
			Count: in.times.assumedUTC,
		})
	}
	records, err := in.sorted()
	if err != nil {
		return History{}, err
	}
	if looksLikeSpreadsheetDays(records) {
		return History{}, errors.New("the submissions look like a spreadsheet's count of days, such as 46094.375; format the column as dates and save it again")
	}
	return History{Format: format, Records: records, Notes: in.notes}, nil
}
