package history

import (
	"fmt"
	"strings"
)

// cells reads the values of a row and keeps the first fault.
type cells struct {
	row
	err error
}

// cell parses a column's value.
func cell[T any](c *cells, parse func(string) (T, error), name string) T {
	value, err := parse(c.get(name))
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("%s: %w", name, err)
	}
	return value
}

// optional is cell for a value that may be absent.
func optional[T any](c *cells, parse func(string) (T, error), name string) (value T) {
	if absent(c.get(name)) {
		return value
	}
	return cell(c, parse, name)
}

// absent knows the words of Slurm, spreadsheets and data frames for no value.
func absent(text string) bool {
	switch strings.ToLower(text) {
	case "", "-", "na", "n/a", "#n/a", "nan", "nat", "null", `\n`, "none", "unknown", "unlimited", "infinite", "inf", "partition_limit", "invalid":
		return true
	}
	return false
}
