package model

import (
	"errors"
	"fmt"
	"strings"
)

// faults collects what is wrong with a document, so that one pass reports it all.
type faults []string

func (f *faults) add(where, format string, args ...any) {
	*f = append(*f, where+": "+fmt.Sprintf(format, args...))
}

// err returns the first faults, one to a line, or nil if there are none.
func (f faults) err() error {
	if len(f) == 0 {
		return nil
	}
	text := strings.Join(f[:min(shownFaults, len(f))], "\n")
	if len(f) > shownFaults {
		text += fmt.Sprintf("\nand %d more", len(f)-shownFaults)
	}
	return errors.New(text)
}
