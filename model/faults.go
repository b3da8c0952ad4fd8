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

// firstFaults is faults for a check whose only result is [faults.err]. It words no more faults than that shows, since a
// small file can have millions. The others are empty, and are only counted.
type firstFaults struct{ faults }

func (f *firstFaults) add(where, format string, args ...any) {
	if f.isFull() {
		f.faults = append(f.faults, "")
		return
	}
	f.faults.add(where, format, args...)
}

func (f *firstFaults) isFull() bool { return len(f.faults) >= shownFaults }
