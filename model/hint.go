package model

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// hint returns text to append to a message about an unknown name: the nearest known name, or all known names if they
// are few. It returns "" once there are more faults than are shown, since finding a hint for each of many names takes
// long.
func (f faults) hint(name string, known iter.Seq[string]) string {
	if len(f) >= shownFaults {
		return ""
	}
	names := slices.Sorted(known)
	if near := nearest(name, names); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	if len(names) == 0 || len(names) > maxListedNames {
		return ""
	}
	return "; known are " + strings.Join(names, ", ")
}

// nearest returns the known name that the given name is most likely a misspelling of, or "".
func nearest(name string, known []string) string {
	// least is the edit distance to beat. A name may have up to maxTypos typos, in at most half of its letters.
	best, least := "", min(maxTypos, len(name)/2)+1
	for _, k := range known {
		if len(name) > len(k)+maxTypos {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k)); d < least {
			best, least = k, d
		}
	}
	return best
}
