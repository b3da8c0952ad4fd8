package render

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/mattn/go-isatty"
)

// JSON writes a value as indented JSON with sorted keys, so that the same value always gives the same text.
func JSON(w io.Writer, value any) error {
	text, err := json.Marshal(value, jsonOptions)
	if err != nil {
		return err
	}
	_, err = w.Write(append(text, '\n'))
	return err
}

// Table appends rows with their columns aligned. Each cell goes through [Printable].
func Table(b *strings.Builder, rows [][]string) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = io.WriteString(w, Printable(cell)+"\t")
		}
		_, _ = io.WriteString(w, "\n")
	}
	_ = w.Flush() // A strings.Builder does not fail.
	for line := range strings.Lines(aligned.String()) {
		b.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

// printFirstRows appends a blank line, a header and the first [maxTableRows] rows, or nothing if there are no rows.
func printFirstRows(w *strings.Builder, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	w.WriteString("\n")
	Table(w, append([][]string{header}, rows[:min(len(rows), maxTableRows)]...))
	if len(rows) > maxTableRows {
		fmt.Fprintf(w, "and %s more; --json lists all\n", humanize.Comma(int64(len(rows)-maxTableRows)))
	}
}

// Printable escapes control characters, with which a job's name could send commands to a terminal or forge a line of
// output. A line break becomes the two characters \n.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// PrintableLines is [Printable], but keeps the line breaks. Use it only for text whose line breaks Dayahead wrote.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}

// IsTerminal reports whether w is a terminal, and not a file or a pipe.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && isatty.IsTerminal(f.Fd())
}
