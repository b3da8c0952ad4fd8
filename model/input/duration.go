package input

import (
	"strconv"
	"strings"
	"time"
)

// ParseDuration reads a duration as a person writes one in a tag, the configuration or a flag: a Go duration, which may
// begin with whole days of 24 hours, as in "2d12h". A minus sign counts for all of it.
func ParseDuration(text string) (d time.Duration, ok bool) {
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		d, err := time.ParseDuration(text)
		return d, err == nil
	}
	count, negative := strings.CutPrefix(count, "-")
	// Base 10, and 12 bits: at most 4095 days, which cannot overflow a Duration.
	days, err := strconv.ParseUint(count, 10, 12)
	if err != nil {
		return 0, false
	}
	if rest != "" {
		if d, err = time.ParseDuration(rest); err != nil || d < 0 {
			return 0, false
		}
	}
	d += time.Duration(days) * 24 * time.Hour
	if d < 0 { // The sum has overflowed.
		return 0, false
	}
	if negative {
		d = -d
	}
	return d, true
}
