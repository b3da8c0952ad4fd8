package render

import (
	"bytes"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var jsonOptions = json.JoinOptions(json.Deterministic(true), jsontext.WithIndent(" "), jsontext.AllowInvalidUTF8(true))

// StreamJSON is [JSON] for a value that is too large to hold as text. After an error, a part may have been written.
func StreamJSON(w io.Writer, value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsonOptions), value, jsonOptions)
}

// PrintableWriter passes text through [PrintableLines], line by line. The text must end with a line break.
type PrintableWriter struct {
	To io.Writer
	// pending is the line that has not ended yet.
	pending []byte
}

func (w *PrintableWriter) Write(p []byte) (int, error) {
	w.pending = append(w.pending, p...)
	end := bytes.LastIndexByte(w.pending, '\n') + 1
	_, err := io.WriteString(w.To, PrintableLines(string(w.pending[:end])))
	w.pending = w.pending[end:]
	return len(p), err
}
