package model

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ReadSnapshot reads and validates a snapshot. It refuses a key that it does not know.
func ReadSnapshot(r io.Reader) (Snapshot, error) {
	doc, err := readObject(r)
	if err != nil {
		return Snapshot{}, err
	}
	if _, priced := doc["cost"]; priced && doc["policy"] == nil {
		return Snapshot{}, errors.New("this is a plan, not a snapshot")
	}
	var s Snapshot
	if err := decodeDocument(doc, &s, "snapshot", strictReading); err != nil {
		return Snapshot{}, err
	}
	// NewProblem validates the snapshot, and also checks its bookings against each other.
	_, err = NewProblem(s)
	return s, err
}

// ReadPlan reads a plan. Other programs may add keys to one, so it passes over those it does not know.
func ReadPlan(r io.Reader) (Plan, error) {
	doc, err := readObject(r)
	if err != nil {
		return Plan{}, err
	}
	if doc["policy"] != nil && doc["gpu_types"] != nil {
		return Plan{}, errors.New("this is a snapshot, not a plan")
	}
	plan := Plan{unpriced: doc["cost"] == nil}
	err = decodeDocument(doc, &plan, "plan", lenientReading)
	return plan, err
}

// readObject parses a file that holds one JSON object, and refuses one that states another version of the format than
// [Version].
func readObject(r io.Reader) (map[string]any, error) {
	text, err := fileLimits.ReadAll(r, maxFileBytes)
	if err != nil {
		return nil, err
	}
	firstLine, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
	switch {
	case len(firstLine) == 0:
		return nil, errors.New("the file is empty")
	case firstLine[0] != '{' && firstLine[0] != '[':
		return nil, fmt.Errorf("the file begins with %.40q, not with {; "+
			"write it with --json, and with nothing above the JSON", firstLine)
	}
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return nil, syntaxError(text, err)
	}
	doc, ok := value.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("the file holds %s, not a JSON object", describe(value))
	}
	// A later version's keys would all be reported as unknown, which hides the cause.
	if version, ok := doc["version"].(float64); ok && version != Version {
		return nil, fmt.Errorf("version is %g; this program reads version %d", version, Version)
	}
	return doc, nil
}

// syntaxError rewrites the JSON parser's error so that it names the line, the column and the path.
func syntaxError(text []byte, err error) error {
	var syntax *jsontext.SyntacticError
	if !errors.As(err, &syntax) {
		return err
	}
	before := text[:min(len(text), int(syntax.ByteOffset))]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := len(before) - bytes.LastIndexByte(before, '\n')
	where := fmt.Sprintf("line %d, column %d", line, column)
	if syntax.JSONPointer != "" {
		where += fmt.Sprintf(" (in %.200s)", syntax.JSONPointer)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: unexpected end of the file; it is cut off", where)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("%s: duplicate key", where)
	}
	return fmt.Errorf("%s: not valid JSON: %w", where, syntax.Err)
}
