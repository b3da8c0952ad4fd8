package hostlist

import "strings"

// Count returns how many names [Expand] would list, without listing them. It stops counting beyond MaxNames.
// A list with a fault counts as far as it can be read.
func Count(list string) (names int) {
	for _, entry := range SplitOutsideBrackets(list, separators) {
		names += countEntry(entry)
		if names > MaxNames {
			break
		}
	}
	return names
}

// countEntry multiplies the numbers in each pair of brackets: "r[1-2]n[1-4]" has 8 names. It stops beyond MaxNames.
func countEntry(entry string) int {
	names := 1
	for names <= MaxNames {
		_, rest, opened := strings.Cut(entry, "[")
		if !opened {
			break
		}
		var ranges string
		ranges, entry, _ = strings.Cut(rest, "]")
		numbers := 0
		for text := range strings.SplitSeq(ranges, ",") {
			if r, err := ParseRange(strings.TrimSpace(text)); err == nil {
				numbers = min(numbers+r.Last-r.First+1, MaxNames+1)
			}
		}
		names *= numbers
	}
	return names
}
