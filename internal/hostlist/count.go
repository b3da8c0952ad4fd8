package hostlist

import "strings"

// Count returns how many names [Expand] would list, without listing them. A result above MaxNames means only "too many",
// since counting stops there. Count reports no syntax errors: a range that cannot be parsed counts as no names.
func Count(list string) (names int) {
	for _, entry := range SplitOutsideBrackets(list, separators) {
		names += countEntry(entry)
		if names > MaxNames {
			break
		}
	}
	return names
}

// countEntry returns how many names one entry of a list stands for: "r[1-2]n[1-4]" has 2 × 4 = 8. It stops beyond MaxNames.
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
