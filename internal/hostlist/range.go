// Package hostlist reads names with number ranges in brackets, such as "gpu[01-04,07]", as Slurm writes them.
//
// There are two ways to use such text:
//
//   - [Expand] lists every name of a host list that Slurm wrote.
//   - [CheckPattern] validates a pattern from Dayahead's configuration, in which * also stands for any text.
//     [Match] and [MatchAny] then test one name against it. They list no names, so a range may be of any size.
//
// In both, each entry between brackets is a [Range].
package hostlist

import (
	"fmt"
	"strconv"
	"strings"

	"dayahead/internal/excerpt"
)

// Range is one entry between brackets: a number, "7", or consecutive numbers, "01-04".
type Range struct {
	// First and Last are both included.
	First, Last int
	// width is the number of digits with which First was written. Every number is padded with zeros
	// to that width: "08-10" stands for 08, 09 and 10, and "8-10" for 8, 9 and 10.
	width int
}

// ParseRange reads "3" or "3-7". A falling range, "7-3", is an error.
func ParseRange(text string) (Range, error) {
	r, ok := parseBounds(text)
	if !ok || r.Last < r.First {
		return Range{}, fmt.Errorf("%q is not a number or a rising range", excerpt.Of(text))
	}
	return r, nil
}

// parseBounds is ParseRange without the check that the range rises.
func parseBounds(text string) (Range, bool) {
	low, high, hasDash := strings.Cut(text, "-")
	if !hasDash {
		high = low
	}
	first, errFirst := strconv.ParseUint(low, 10, numberBits)
	last, errLast := strconv.ParseUint(high, 10, numberBits)
	return Range{First: int(first), Last: int(last), width: len(low)}, errFirst == nil && errLast == nil
}

// format writes n as it appears in a name.
func (r Range) format(n int) string { return fmt.Sprintf("%0*d", r.width, n) }
