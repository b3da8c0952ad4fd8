package history

import (
	"fmt"
	"strings"

	"dayahead/model/input"
)

// cellParser parses the cells of one row. It keeps the first error, so that the caller checks only once.
type cellParser struct {
	row
	err error
}

// requiredCell parses the row's cell in the named column. An error is kept in c.
func requiredCell[T any](c *cellParser, parse func(string) (T, error), name string) T {
	value, err := parse(c.get(name))
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("%s: %w", name, err)
	}
	return value
}

// optionalCell is requiredCell for a cell that may hold no value, which gives T's zero value.
func optionalCell[T any](c *cellParser, parse func(string) (T, error), name string) (value T) {
	if isAbsent(c.get(name)) {
		return value
	}
	return requiredCell(c, parse, name)
}

// optionalText returns a cell's text, or "" if the cell holds no value.
func optionalText(cell string) string {
	if isAbsent(cell) {
		return ""
	}
	return input.ToUTF8(cell)
}

// stateOf returns the one word of a job's state, in capitals: "CANCELLED" for "Cancelled by 1001".
func stateOf(cell string) string {
	state, _, _ := strings.Cut(strings.ToUpper(cell), " ")
	return strings.TrimSuffix(state, "+") // sacct ends a value that it cut short with "+".
}

// isAbsent reports whether text is one of the words that Slurm, spreadsheets and data frames write for no value.
func isAbsent(text string) bool {
	switch strings.ToLower(text) {
	case "", "-", "na", "n/a", "#n/a", "nan", "nat", "null", `\n`, "none",
		"unknown", "unlimited", "infinite", "inf", "partition_limit", "invalid":
		return true
	}
	return false
}
