// Package notation parses Slurm's small languages: host lists, GRES, TRES, feature expressions,
// array indices, topologies, and Dayahead's tags in a comment.
package notation

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// These bound a host list, far above any cluster, so that a slip cannot exhaust memory.
const (
	maxHosts     = 1 << 18
	maxHostBytes = 255
)

var (
	errTooManyHosts = fmt.Errorf("it has more than %d names", maxHosts)
	errHostTooLong  = fmt.Errorf("a name is longer than %d characters", maxHostBytes)
)

// Hosts expands a list such as "r[1-2]n[01-04,7],login", in the order given.
func Hosts(list string) ([]string, error) {
	var hosts []string
	for _, pattern := range splitOutside(list, ", \t\r\n") {
		names, err := expand(pattern, maxHosts-len(hosts))
		if err != nil {
			return nil, fmt.Errorf("host list %q: %w", Clip(list), err)
		}
		hosts = append(hosts, names...)
	}
	return hosts, nil
}

func expand(pattern string, room int) ([]string, error) {
	names := []string{""}
	for pattern != "" {
		literal, rest, opened := strings.Cut(pattern, "[")
		ranges, after, closed := strings.Cut(rest, "]")
		if opened != closed || strings.ContainsAny(literal, "](), \t\r\n") {
			return nil, errors.New("its brackets do not match")
		}
		numbers := []string{""}
		if opened {
			var err error
			if numbers, err = expandRanges(ranges); err != nil {
				return nil, err
			}
		}
		if len(names)*len(numbers) > room {
			return nil, errTooManyHosts
		}
		longer := make([]string, 0, len(names)*len(numbers))
		for _, name := range names {
			for _, number := range numbers {
				if len(name)+len(literal)+len(number) > maxHostBytes {
					return nil, errHostTooLong
				}
				longer = append(longer, name+literal+number)
			}
		}
		names, pattern = longer, after
	}
	return names, nil
}

// expandRanges pads each number to the width of its range's lower end.
func expandRanges(ranges string) ([]string, error) {
	var numbers []string
	for part := range strings.SplitSeq(ranges, ",") {
		part = strings.TrimSpace(part)
		first, last, err := span(part)
		if err != nil {
			return nil, err
		}
		if last-first >= maxHosts-len(numbers) {
			return nil, errTooManyHosts
		}
		low, _, _ := strings.Cut(part, "-")
		if len(low) > maxHostBytes {
			return nil, errHostTooLong
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(low), n))
		}
	}
	return numbers, nil
}

// span parses "3" or "3-7".
func span(text string) (first, last int, err error) {
	low, high, ranged := strings.Cut(text, "-")
	if !ranged {
		high = low
	}
	a, errLow := strconv.ParseUint(low, 10, 60)
	b, errHigh := strconv.ParseUint(high, 10, 60)
	if errLow != nil || errHigh != nil || b < a {
		return 0, 0, fmt.Errorf("%q is not a number or a rising range", Clip(text))
	}
	return int(a), int(b), nil
}

// splitOutside splits at the separators that are in no brackets or parentheses, and drops empty parts.
func splitOutside(text, separators string) []string {
	depth := 0
	var parts []string
	start := 0
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || depth == 0 && strings.IndexByte(separators, text[i]) >= 0:
			if i > start {
				parts = append(parts, text[start:i])
			}
			start = i + 1
		case text[i] == '[' || text[i] == '(':
			depth++
		case text[i] == ']' || text[i] == ')':
			depth--
		}
	}
	return parts
}

// Clip shortens text for a message or a name.
func Clip(text string) string {
	const most = 80
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
