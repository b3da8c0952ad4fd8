package model

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// hint returns the end of the next message about an unknown name: the nearest known one, or all if they are few.
// Later messages get none, since seeking one for each of many names takes long.
func (f faults) hint(name string, known iter.Seq[string]) string {
	if len(f) >= shown {
		return ""
	}
	names := slices.Sorted(known)
	if near := nearest(name, names); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	if len(names) == 0 || len(names) > 30 {
		return ""
	}
	return "; known are " + strings.Join(names, ", ")
}

// nearest returns the known name that the given one is a likely slip for, or "".
func nearest(name string, known []string) string {
	const most = 2
	best, least := "", min(most, len(name)/2)+1
	for _, k := range known {
		if len(name) > len(k)+most {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k)); d < least {
			best, least = k, d
		}
	}
	return best
}
