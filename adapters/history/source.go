package history

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// headBytes is how much of the text is looked at to tell its format.
	headBytes = 256 << 10
	// maxRowBytes bounds one row, or one job in JSON with all its steps.
	maxRowBytes = 128 << 20
)

var errRowTooLong = fmt.Errorf("a row is longer than %d MiB; is a quote left open?", maxRowBytes>>20)

// source is the text of a history: unpacked, without a byte-order mark, and with \n for line ends.
type source struct {
	text  *bufio.Reader
	guard *rowGuard
	// line is the number of the last line that nextLine returned.
	line int
}

func newSource(r io.Reader) (*source, error) {
	raw := bufio.NewReader(r)
	if startsWith(raw, "\x1f\x8b") {
		unpacked, err := gzip.NewReader(raw)
		if err != nil {
			return nil, fmt.Errorf("the gzip header is damaged (%w); copy the file again", err)
		}
		raw = bufio.NewReader(unpacked)
	}
	for _, magic := range []string{"PK\x03\x04", "\xd0\xcf\x11\xe0", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "BZh9", "PAR1", "\x1f\x8b"} {
		if startsWith(raw, magic) {
			return nil, errors.New("this is an archive, a workbook or another binary file; unpack it or save it as CSV (only gzip is read as it is)")
		}
	}
	guard := &rowGuard{from: transform.NewReader(raw, transform.Chain(decoderFor(raw), &lineEnds{}))}
	s := &source{text: bufio.NewReaderSize(guard, headBytes), guard: guard}
	if _, err := s.text.Peek(headBytes); err != nil && err != io.EOF {
		return nil, err
	}
	return s, nil
}

func startsWith(r *bufio.Reader, prefix string) bool {
	head, _ := r.Peek(len(prefix)) // A failed read comes back on the next.
	return string(head) == prefix
}

// decoderFor goes by the byte-order mark, or else by the zero bytes that UTF-16 gives Latin letters.
func decoderFor(r *bufio.Reader) transform.Transformer {
	var unmarked transform.Transformer = transform.Nop
	if head, _ := r.Peek(2); len(head) == 2 && head[0] == 0 {
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	} else if len(head) == 2 && head[1] == 0 {
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return unicode.BOMOverride(unmarked)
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

// rowGuard fails a read that goes on for too long without the end of a row.
type rowGuard struct {
	from  io.Reader
	bytes int
}

func (g *rowGuard) rowEnded() { g.bytes = 0 }

func (g *rowGuard) Read(p []byte) (int, error) {
	if g.bytes > maxRowBytes {
		return 0, errRowTooLong
	}
	n, err := g.from.Read(p)
	g.bytes += n
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrChecksum) {
		err = fmt.Errorf("the gzip data is cut short or damaged (%s); copy the file again", err.Error())
	}
	return n, err
}

// lineEnds turns \r\n and a lone \r into \n.
type lineEnds struct{ afterCR bool }

func (l *lineEnds) Reset() { l.afterCR = false }

func (l *lineEnds) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	for ; read < len(src); read++ {
		if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		b, afterCR := src[read], l.afterCR
		l.afterCR = b == '\r'
		if afterCR && b == '\n' {
			continue
		}
		if b == '\r' {
			b = '\n'
		}
		dst[written] = b
		written++
	}
	return written, read, nil
}

// ownText returns a cell as valid UTF-8 that does not keep its whole line in memory.
// What is not UTF-8 was most likely saved on Windows.
func ownText(cell string) string {
	if utf8.ValidString(cell) {
		return strings.Clone(cell)
	}
	text, _ := charmap.Windows1252.NewDecoder().String(cell) // It replaces what it cannot decode.
	return text
}
