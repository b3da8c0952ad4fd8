package hostlist

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// validPattern accepts any text in which each pair of brackets holds ranges of numbers with at most 9 digits.
var validPattern = regexp.MustCompile(`^([^\[\]]|\[\d{1,9}(-\d{1,9})?(,\d{1,9}(-\d{1,9})?)*\])+$`)

// CheckPattern returns an error unless Match can read the pattern.
func CheckPattern(pattern string) error {
	if !validPattern.MatchString(pattern) {
		return fmt.Errorf("%q is not a name or a pattern; write gpu01, gpu* or gpu[01-04,07]", pattern)
	}
	return nil
}

// MatchAny reports whether the name matches one of the patterns.
func MatchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, name) })
}

// Match reports whether the whole name matches a pattern that CheckPattern accepts. A * stands for any text, and
// brackets for one of their numbers: "*/gpu[01-04]" matches "east/gpu03", but not "east/gpu3".
func Match(pattern, name string) bool {
	wildcard := strings.IndexAny(pattern, "*[")
	if wildcard < 0 {
		return pattern == name
	}
	name, ok := strings.CutPrefix(name, pattern[:wildcard])
	if !ok {
		return false
	}
	isStar := pattern[wildcard] == '*'
	rest := pattern[wildcard+1:]
	var ranges string
	if !isStar {
		ranges, rest, _ = strings.Cut(rest, "]")
	}
	// Try each length for the part of the name that the star or the brackets stand for.
	for end := range len(name) + 1 {
		if (isStar || inRanges(ranges, name[:end])) && Match(rest, name[end:]) {
			return true
		}
	}
	return false
}

// inRanges reports whether digits are a number of ranges such as "01-04,07", with the same leading zeros.
// A falling range, "7-3", stands for its first number alone.
func inRanges(ranges, digits string) bool {
	n, err := strconv.Atoi(digits)
	if err != nil {
		return false
	}
	for text := range strings.SplitSeq(ranges, ",") {
		r, ok := parseBounds(text)
		if ok && n >= r.First && n <= max(r.First, r.Last) && digits == r.format(n) {
			return true
		}
	}
	return false
}
