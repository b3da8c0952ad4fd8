package history

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"

	"dayahead/model/input"
)

// source is the text of a history: unpacked, without a byte-order mark, and with \n for line ends.
type source struct {
	text *bufio.Reader
	// guard is the reader from which text is filled. Each format's reader must tell it when a row has ended.
	guard *rowGuard
	// line is the number of the last line that nextLine returned.
	line int
}

func newSource(r io.Reader) (*source, error) {
	text, err := input.NewReader(r)
	if err != nil {
		return nil, err
	}
	guard := &rowGuard{from: text, limit: maxRowBytes}
	s := &source{text: bufio.NewReaderSize(guard, headBytes), guard: guard}
	if _, err := s.text.Peek(headBytes); err != nil && err != io.EOF {
		return nil, err
	}
	return s, nil
}

// headLines returns the first lines without consuming them, or nil if the text is blank.
func (s *source) headLines() []string {
	head, _ := s.text.Peek(headBytes)
	if len(bytes.TrimSpace(head)) == 0 {
		return nil
	}
	return strings.Split(string(head), "\n")
}

// nextLine returns a line without its end, or io.EOF.
func (s *source) nextLine() (string, error) {
	line, err := s.text.ReadString('\n')
	if err == io.EOF && line == "" {
		return "", io.EOF
	}
	s.line++
	if err != nil && err != io.EOF {
		return "", fmt.Errorf("line %d: %w", s.line, err)
	}
	return strings.TrimSuffix(line, "\n"), nil
}

// skipLines consumes the lines up to and including line number last.
func (s *source) skipLines(last int) error {
	for s.line < last {
		if _, err := s.nextLine(); err != nil {
			return err
		}
	}
	return nil
}

// rowGuard fails a read that goes on for too long without the end of a row, so that an open quote cannot pull a
// whole file into memory. It also fails one that goes on for too long without a job, as a small gzip of empty rows can.
type rowGuard struct {
	from io.Reader
	// bytes counts what was read since the last row ended, and limit is the most that a row may have.
	bytes, limit int
	// cells counts a table's delimiter since the last row ended. delimiter is nil for other formats.
	cells     int
	delimiter []byte
	// linesSinceJob and bytesSinceJob count what was read since the last job.
	linesSinceJob, bytesSinceJob int
	// ignoreLines is set for JSON, in which one job may have any number of lines.
	ignoreLines bool
}

func (g *rowGuard) rowEnded() { g.bytes, g.cells = 0, 0 }

// jobRead says that a row ended, and that it was of a job or a step, whether that is kept or not.
func (g *rowGuard) jobRead() {
	g.rowEnded()
	g.linesSinceJob, g.bytesSinceJob = 0, 0
}

func (g *rowGuard) Read(p []byte) (int, error) {
	// The buffer above may have read headBytes ahead.
	switch {
	case g.bytes > g.limit+headBytes:
		return 0, fmt.Errorf("a row is longer than %d MiB; is a quote left open?", g.limit>>20)
	case g.cells > maxRowCells+headBytes:
		return 0, fmt.Errorf("a row has more than %d cells; is a quote left open?", maxRowCells)
	case g.linesSinceJob > maxLinesWithoutJob+headBytes && !g.ignoreLines:
		return 0, fmt.Errorf("more than %d lines in a row have no job; remove the empty rows", maxLinesWithoutJob)
	case g.bytesSinceJob > maxJSONJobBytes+headBytes:
		return 0, fmt.Errorf("more than %d MiB in a row have no job; remove the empty rows", maxJSONJobBytes>>20)
	}
	n, err := g.from.Read(p)
	g.bytes += n
	g.bytesSinceJob += n
	g.linesSinceJob += bytes.Count(p[:n], []byte("\n"))
	if g.delimiter != nil {
		g.cells += bytes.Count(p[:n], g.delimiter)
	}
	return n, err
}
