package hostlist

import (
	"errors"
	"fmt"
	"strings"

	"dayahead/internal/excerpt"
)

// separators part the entries of a host list.
const separators = ", \t\r\n"

var (
	errTooManyNames = fmt.Errorf("it has more than %d names", MaxNames)
	errNameTooLong  = fmt.Errorf("a name is longer than %d characters", maxNameBytes)
)

// Expand returns the names of a host list, in the order given: "r[1-2]n07,login" is r1n07, r2n07 and login.
// Commas and white space separate the list's entries.
func Expand(list string) ([]string, error) {
	// Count first, so that refusing a long list costs nothing.
	if Count(list) > MaxNames {
		return nil, fmt.Errorf("host list %q: %w", excerpt.Of(list), errTooManyNames)
	}
	var all []string
	for _, entry := range SplitOutsideBrackets(list, separators) {
		names, err := expandEntry(entry, MaxNames-len(all))
		if err != nil {
			return nil, fmt.Errorf("host list %q: %w", excerpt.Of(list), err)
		}
		all = append(all, names...)
	}
	return all, nil
}

// expandEntry returns the names of one entry, such as "r[1-2]n[1-4]", and fails if there are more than limit.
// Each round of its loop appends one piece of plain text and one pair of brackets to all names so far.
func expandEntry(entry string, limit int) ([]string, error) {
	names := []string{""}
	for entry != "" {
		literal, rest, opened := strings.Cut(entry, "[")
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
		if len(names)*len(numbers) > limit {
			return nil, errTooManyNames
		}
		longer := make([]string, 0, len(names)*len(numbers))
		for _, name := range names {
			for _, number := range numbers {
				if len(name)+len(literal)+len(number) > maxNameBytes {
					return nil, errNameTooLong
				}
				longer = append(longer, name+literal+number)
			}
		}
		names = longer
		entry = after
	}
	return names, nil
}

// expandRanges returns the numbers of the text between one pair of brackets: "01-03,7" is 01, 02, 03 and 7.
func expandRanges(ranges string) ([]string, error) {
	var numbers []string
	for text := range strings.SplitSeq(ranges, ",") {
		r, err := ParseRange(strings.TrimSpace(text))
		if err != nil {
			return nil, err
		}
		if r.Last-r.First >= MaxNames-len(numbers) {
			return nil, errTooManyNames
		}
		if r.width > maxNameBytes {
			return nil, errNameTooLong
		}
		for n := r.First; n <= r.Last; n++ {
			numbers = append(numbers, r.format(n))
		}
	}
	return numbers, nil
}

// SplitOutsideBrackets splits text wherever it has one of the bytes of at that is in no brackets or parentheses,
// and drops empty parts. Split at commas, "a[1,3],,b" is "a[1,3]" and "b".
func SplitOutsideBrackets(text, at string) []string {
	var parts []string
	depth := 0
	start := 0
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || depth == 0 && strings.IndexByte(at, text[i]) >= 0:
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
