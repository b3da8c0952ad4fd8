package input_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"dayahead/model/input"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.HuffmanOnly)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

// saved returns the ways in which a text with Unix line ends is saved.
func saved(text string) map[string]string {
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	wide := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(windows)
		return encoded
	}
	return map[string]string{
		"plain": text, "CRLF": windows, "CR": strings.ReplaceAll(text, "\n", "\r"), "byte-order mark": "\ufeff" + windows,
		"PowerShell": wide(unicode.LittleEndian, unicode.UseBOM), "big-endian": wide(unicode.BigEndian, unicode.UseBOM),
		"unmarked UTF-16": wide(unicode.LittleEndian, unicode.IgnoreBOM), "gzip": gzipped(wide(unicode.LittleEndian, unicode.UseBOM)),
	}
}

func FuzzEveryWayOfSavingGivesTheSameText(f *testing.F) {
	f.Add("id;name\n\n1;zoë 👩‍🔬\n")
	f.Fuzz(func(t *testing.T, text string) {
		if text = "# " + text; !utf8.ValidString(text) || strings.Contains(text, "\r") {
			return
		}
		for way, file := range saved(text) {
			got, err := input.ReadAll(iotest.OneByteReader(strings.NewReader(file)), int64(len(text)))
			require.NoError(t, err, way)
			require.Equal(t, text, string(got), way)
		}
	})
}

func TestWhatIsNotTextIsNamed(t *testing.T) {
	packed := gzipped(strings.Repeat("a row\n", 100))
	for file, want := range map[string]string{
		"PK\x03\x04 a workbook":         "workbook",
		gzipped(packed):                 "archive",
		packed[:5]:                      "cut short",
		packed[:len(packed)/2]:          "cut short",
		packed[:len(packed)-1] + "\x01": "damaged",
	} {
		_, err := input.ReadAll(strings.NewReader(file), 1<<20)
		assert.ErrorContains(t, err, want)
	}
	dir := t.TempDir()
	_, err := input.ReadFile(dir, 1<<20)
	assert.EqualError(t, err, dir+": is a directory")
}

func TestASecretMayHave64KiBAndNoErrorQuotesIt(t *testing.T) {
	path, longest := filepath.Join(t.TempDir(), "token"), strings.Repeat("s", 64<<10)
	read := func(file string) (string, error) {
		require.NoError(t, os.WriteFile(path, []byte(file), 0o600))
		_, text, err := input.ReadSecret(path, "")
		return text, err
	}
	for way, file := range saved(" secret\n\n") {
		got, err := read(file)
		require.NoError(t, err, way)
		assert.Equal(t, "secret", got, way)
	}
	got, err := read(longest)
	require.NoError(t, err)
	assert.Equal(t, longest, got)
	for _, file := range []string{longest + "s", gzipped(longest + "s")} {
		_, err = read(file)
		assert.EqualError(t, err, path+": it is larger than the limit of 64 KiB; is it the right file?")
	}
}

var sixOClock = []string{
	"2026-03-03T18:00:00Z", "2026-03-03t18:00z", " 2026-03-03 18:00:00.000Z ", "2026-03-03T19:00:00+01:00", "2026-03-03T19:00+0100",
	"2026-03-03 19:00:00+01", "2026-03-03 14:30:00 -0330", "2026-03-03 18:00:00 UTC",
}

func TestATimeInItsSpellings(t *testing.T) {
	for _, text := range sixOClock {
		got, ok := input.ParseTime(text)
		assert.True(t, ok, text)
		assert.Equal(t, time.Date(2026, 3, 3, 18, 0, 0, 0, time.UTC), got.UTC(), text)
	}
	for _, text := range []string{"", "2026-03-03", "2026-03-03T18:00:00", "03/04/2026 18:00Z", "2026-03-03 18:00 CST", "2026-02-30T18:00Z", "2026-03-03T18:00+24"} {
		_, ok := input.ParseTime(text)
		assert.False(t, ok, text)
	}
}

func FuzzATimeIsWrittenAndReadBack(f *testing.F) {
	for _, text := range sixOClock {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if first, ok := input.ParseTime(text); ok {
			written, err := first.MarshalText()
			require.NoError(t, err)
			again, ok := input.ParseTime(string(written))
			require.True(t, ok && again.Equal(first), "%s", written)
		}
	})
}

func TestTheLimitsOfYAML(t *testing.T) {
	lines := func(n int, line func(i int) string) string {
		var text strings.Builder
		for i := range n {
			text.WriteString(line(i) + "\n")
		}
		return text.String()
	}
	for _, c := range []struct {
		limit, line int
		want        string
		text        func(n int) string
	}{
		{100, 1, "100 levels", func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }},
		{100, 1, "100 levels", func(n int) string { return strings.Repeat("- ", n) + "a" }},
		{100, 101, "100 levels", func(n int) string { return lines(n, func(i int) string { return strings.Repeat(" ", i) + "a:" }) }},
		{10_000, 10_001, "10000 keys", func(n int) string { return lines(n, func(i int) string { return fmt.Sprintf("k%d: 1", i) }) }},
		{10_000, 1, "10000 keys", func(n int) string { return "{" + strings.Repeat("k: 1, ", n) + "}" }},
		{511, 2, "512 bytes", func(n int) string { return "a:\n  b: {" + strings.Repeat("k", n-1) + ": 1}" }},
		// With the list around them, 999 items of 1,001 values are a million.
		{999, 1000, "1000000 keys and values", func(n int) string {
			return "- &a [" + strings.Repeat("1,", 999) + "1]\n" + strings.Repeat("- *a\n", n-1)
		}},
	} {
		_, err := input.CheckYAML(c.text(c.limit))
		assert.NoError(t, err, c.want)
		line, err := input.CheckYAML(c.text(c.limit + 1))
		assert.ErrorContains(t, err, c.want)
		assert.Equal(t, c.line, line, c.want)
	}
	_, err := input.CheckYAML(strings.Repeat("- {a: 1}\n- b: 1\n  c: [2]\n", 10_001))
	assert.NoError(t, err, "the keys of each item count on their own")
	_, err = input.CheckYAML("- &a0 [x, x]\n" + lines(70, func(i int) string { return fmt.Sprintf("- &a%d [*a%d, *a%[2]d]", i+1, i) }))
	assert.ErrorContains(t, err, "aliases written out")
}

// depth finds how deep the library's parser nests lists and sections.
type depth struct {
	here    int
	deepest *int
}

func (d depth) Visit(node ast.Node) ast.Visitor {
	switch node.(type) {
	case *ast.SequenceNode, *ast.MappingNode:
		d.here++
	}
	*d.deepest = max(*d.deepest, d.here)
	return d
}

// A list may stand in the column of its key, and a bracket may hold a bare pair, so one level can be two nodes.
func FuzzYAMLThatPassesIsNotDeep(f *testing.F) {
	f.Add("[", "a", "]")
	f.Add("- ", "a: &x 1", "")
	f.Add("{a: ", "*x", "}")
	f.Fuzz(func(t *testing.T, opening, middle, closing string) {
		if len(opening)+len(closing) > 12 {
			return
		}
		text := strings.Repeat(opening, 400) + middle + strings.Repeat(closing, 400)
		if _, err := input.CheckYAML(text); err != nil {
			return
		}
		if file, err := parser.ParseBytes([]byte(text), 0); err == nil {
			d := depth{deepest: new(0)}
			for _, doc := range file.Docs {
				ast.Walk(d, doc)
			}
			require.LessOrEqual(t, *d.deepest, 200)
		}
	})
}

func TestTextMayBeginLikeABinaryFile(t *testing.T) {
	for _, text := range []string{"PAR1 GPU jobs, March\n", "BZh9,id\n"} {
		r, err := input.NewReader(strings.NewReader(text))
		require.NoError(t, err)
		got, err := io.ReadAll(r)
		require.NoError(t, err)
		assert.Equal(t, text, string(got))
	}
}

func TestASecretInPlaceOfAVariablesNameIsNotShown(t *testing.T) {
	t.Setenv("set_1x", " word\n")
	for variable, want := range map[string][2]string{
		"set_1x":             {"the environment variable set_1x", "word"},
		"DAYAHEAD_NOT_SET":   {"the environment variable DAYAHEAD_NOT_SET is not set, and so", ""},
		"SUPERSECRETTOKEN24": {"the environment variable that is named for it is not set, and so", ""},
		"c0ffee1234":         {"the environment variable that is named for it is not set, and so", ""},
	} {
		place, text, err := input.ReadSecret("", variable)
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{place, text})
	}
}
