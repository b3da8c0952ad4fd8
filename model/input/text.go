// Package input turns the bytes of a user's file into text, and bounds the time and memory that reading may take.
// Every reader of such a file begins here, and no other package decodes text. docs/formats.md lists the limits.
//
// Start at [NewReader] in text.go. [ReadFile] and [ReadSecret] build on it.
package input

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const gzipMagic = "\x1f\x8b"

// binaryMagics are the first bytes of files that are not text: zip or xlsx, xls, xz, zstd, bzip2, Parquet, and gzip
// inside gzip.
var binaryMagics = []string{
	"PK\x03\x04", "\xd0\xcf\x11\xe0", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "BZh91AY&SY", "PAR1\x15", gzipMagic,
}

// NewReader returns the text that r holds: gunzipped, decoded if it is UTF-16, without a byte-order
// mark, and with \n for every line end. Other bytes pass as they are.
func NewReader(r io.Reader) (io.Reader, error) {
	raw := bufio.NewReader(r)
	if startsWith(raw, gzipMagic) {
		unpacked, err := gzip.NewReader(raw)
		if err != nil {
			return nil, damaged(err)
		}
		raw = bufio.NewReader(gunzipped{unpacked})
	}
	for _, magic := range binaryMagics {
		if startsWith(raw, magic) {
			return nil, errors.New("this is an archive, a workbook or another binary file; " +
				"unpack it, or save it as CSV or other text (only gzip is read as it is)")
		}
	}
	return transform.NewReader(raw, transform.Chain(decoderFor(raw), &lineEnds{})), nil
}

// ToUTF8 returns one value from the text of [NewReader], such as a table's cell, as valid UTF-8.
// A value that is not UTF-8 is decoded as Windows-1252, in which spreadsheets save their tables.
// The choice is made for each value, because a table may be joined from files in both encodings.
func ToUTF8(value string) string {
	if utf8.ValidString(value) {
		return value
	}
	text, _ := charmap.Windows1252.NewDecoder().String(value) // The decoder replaces unknown bytes, and never fails.
	return text
}

func startsWith(r *bufio.Reader, prefix string) bool {
	head, _ := r.Peek(len(prefix)) // If the read fails, the caller's next read gets the error.
	return string(head) == prefix
}

// gunzipped reads from a gzip reader, and rewrites its errors. A cut archive gives io.ErrUnexpectedEOF, which a parser
// would report as a text that ends too soon.
type gunzipped struct{ from io.Reader }

func (g gunzipped) Read(p []byte) (int, error) {
	n, err := g.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

func damaged(cause error) error {
	return fmt.Errorf("the gzip data is cut short or damaged (%s); copy the file again", cause.Error())
}

// decoderFor returns the decoder that a byte-order mark calls for. Text without a mark is UTF-16 if one of its first
// two bytes is zero, as it is for a Latin letter in UTF-16. Any other text is left as it is.
func decoderFor(r *bufio.Reader) transform.Transformer {
	var unmarked transform.Transformer = transform.Nop
	if head, _ := r.Peek(2); len(head) == 2 && head[0] == 0 {
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	} else if len(head) == 2 && head[1] == 0 {
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return unicode.BOMOverride(unmarked)
}

// lineEnds is a transformer that turns \r\n and a lone \r into \n. afterCR is set if the last byte was \r.
type lineEnds struct{ afterCR bool }

func (l *lineEnds) Reset() { l.afterCR = false }

func (l *lineEnds) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	for ; read < len(src); read++ {
		if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		b := src[read]
		afterCR := l.afterCR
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
