// Package history reads what a cluster ran in the past: Dayahead's own CSV, the output of sacct as parsable text or
// JSON, replies of slurmrestd's accounting, and the Standard Workload Format (SWF).
//
// Start at [Read], which tells the formats apart by content. Whatever it leaves out or assumes is counted in a
// [Note], and a value that it cannot read is an error that names the line. Each format has a file of its own. Both
// forms of sacct's output become a list of runs, which runs.go joins into jobs. run_list.go holds them in little
// memory. docs/history.md describes the formats for users.
package history

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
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
	// Columns names the columns of a table, in order. They replace its header, if it has one.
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

// Stream is a [History] that makes each record only when it is asked for, and so takes less than half the memory.
type Stream struct {
	Format string
	// Jobs is the number of Records, which may be gone through more than once.
	Jobs    int
	Records iter.Seq[model.Record]
	Notes   []Note
}

// collect makes all records of a stream, unless there is an error.
func collect(s Stream, err error) (History, error) {
	if err != nil {
		return History{}, err
	}
	return History{Format: s.Format, Records: slices.AppendSeq(make([]model.Record, 0, s.Jobs), s.Records), Notes: s.Notes}, nil
}

// Read reads a history in any of the formats, gzipped or not. One with no job to replay is an error.
func Read(r io.Reader, o Options) (History, error) { return collect(ReadStream(r, o)) }

// ReadStream is [Read] for a caller that needs only one record at a time.
func ReadStream(r io.Reader, o Options) (Stream, error) {
	in, err := newReader(o)
	if err != nil {
		return Stream{}, err
	}
	if err := in.read(r); err != nil {
		return Stream{}, err
	}
	return in.history()
}

// The values of History.Format.
const (
	formatCSV       = "CSV"
	formatSacctText = "sacct text"
	formatSacctJSON = "sacct JSON"
	formatSWF       = "SWF"
)

// reader is the state of one call of Read: the text, the parser of its times, and the records and notes so far.
type reader struct {
	*source
	collector
	options Options
	times   timeParser
	// format is that of the text which was read last.
	format string
	// since is the earliest submission that is kept of sacct's output. It is zero to keep all.
	since time.Time
	// repeatsExpected says that sacct was asked for several ranges of time, so that a repeated run is worth no note.
	repeatsExpected bool
}

func newReader(o Options) (*reader, error) {
	if o.DateOrder != "" && o.DateOrder != dayFirst && o.DateOrder != monthFirst {
		return nil, fmt.Errorf("the date order %q is unknown; write dmy or mdy", o.DateOrder)
	}
	// Written as a negation, this refuses NaN too.
	if !(o.GPUsPerProcessor >= 0 && o.GPUsPerProcessor <= maxGPUs) {
		return nil, errors.New("the GPUs per processor must be a positive number, such as 8 or 0.125")
	}
	return &reader{options: o, times: timeParser{zone: o.Zone, order: o.DateOrder}}, nil
}

// read tells a text's format from its first lines, and reads it to its end.
func (in *reader) read(r io.Reader) (err error) {
	if in.source, err = newSource(r); err != nil {
		return err
	}
	head := in.headLines()
	if len(head) == 0 {
		return errors.New("the history is empty")
	}
	if read := in.readerWithoutTable(head); read != nil {
		return read()
	}
	t, err := findTable(head, in.options.Columns)
	if err != nil {
		return in.readBelowTitle(head, err)
	}
	if t.note != "" {
		in.note(location{line: t.headerLine}, t.note)
	}
	if t.isSacct() {
		in.format = formatSacctText
		return in.readSacct(t)
	}
	in.format = formatCSV
	return in.readCSV(t)
}

// readerWithoutTable returns the function that reads lines of JSON or SWF, and sets the format. For other lines it
// returns nil.
func (in *reader) readerWithoutTable(lines []string) func() error {
	switch {
	case looksLikeJSON(lines):
		in.format = formatSacctJSON
		return in.readJSON
	case looksLikeSWF(lines):
		in.format = formatSWF
		return in.readSWF
	}
	return nil
}

// readBelowTitle reads JSON or SWF that has other lines above it, such as a prompt or a warning. If it finds
// neither, it returns errNoTable.
func (in *reader) readBelowTitle(head []string, errNoTable error) error {
	for i := 1; i < min(len(head), maxLinesBeforeHeader); i++ {
		read := in.readerWithoutTable(head[i:])
		if read == nil {
			continue
		}
		title := strings.TrimSpace(strings.Join(head[:i], " "))
		in.note(location{line: 1}, fmt.Sprintf("text above the %s, ignored: %.80q", in.format, title))
		if err := in.skipLines(i); err != nil {
			return err
		}
		return read()
	}
	return errNoTable
}

// history returns the history of all that was read.
func (in *reader) history() (Stream, error) {
	if in.format == formatSacctText || in.format == formatSacctJSON {
		if err := in.joinAllRuns(); err != nil {
			return Stream{}, err
		}
	}
	if in.times.assumedUTC > 0 {
		in.notes = append(in.notes, Note{
			Text:  "time without a zone, read as UTC; give the cluster's zone if it is another",
			Count: in.times.assumedUTC,
		})
	}
	s, err := in.finish(in.format)
	if err == nil && looksLikeSpreadsheetDays(s.Records) {
		return Stream{}, errors.New("the submissions look like a spreadsheet's count of days, such as 46094.375; format the column as dates and save it again")
	}
	return s, err
}
