package planner

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var soundPattern = regexp.MustCompile(`^([^\[\]]|\[\d{1,9}(-\d{1,9})?(,\d{1,9}(-\d{1,9})?)*\])+$`)

func checkPattern(pattern string) error {
	if !soundPattern.MatchString(pattern) {
		return fmt.Errorf("%q is not a name or a pattern; write gpu01, gpu* or gpu[01-04,07]", pattern)
	}
	return nil
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, name) })
}

// matches holds a name to a sound pattern, in which * is any text and brackets hold ranges as in a Slurm host list.
func matches(pattern, name string) bool {
	at := strings.IndexAny(pattern, "*[")
	if at < 0 {
		return pattern == name
	}
	name, ok := strings.CutPrefix(name, pattern[:at])
	if !ok {
		return false
	}
	ranges, rest := "", pattern[at+1:]
	if pattern[at] == '[' {
		ranges, rest, _ = strings.Cut(rest, "]")
	}
	for end := range len(name) + 1 {
		if (ranges == "" || inRanges(ranges, name[:end])) && matches(rest, name[end:]) {
			return true
		}
	}
	return false
}

// inRanges reports whether digits are one of "01-04,07", leading zeros and all.
func inRanges(ranges, digits string) bool {
	n, err := strconv.Atoi(digits)
	if err != nil {
		return false
	}
	for span := range strings.SplitSeq(ranges, ",") {
		from, to, _ := strings.Cut(span, "-")
		low, _ := strconv.Atoi(from)
		high, _ := strconv.Atoi(to)
		if n >= low && n <= max(low, high) && digits == fmt.Sprintf("%0*d", len(from), n) {
			return true
		}
	}
	return false
}
