package input

import (
	"strings"
	"time"
)

var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04Z0700", "2006-01-02T15:04Z07",
}

// ParseTime reads RFC 3339 and what databases and scripts print for it: a space for the T, either letter case,
// no seconds, and an offset without colon or minutes. A time without a zone is ambiguous, and is refused.
func ParseTime(text string) (t time.Time, ok bool) {
	text = strings.ToUpper(strings.TrimSpace(text))
	if date, clock, spaced := strings.Cut(text, " "); spaced && len(date) == len(time.DateOnly) {
		text = date + "T" + clock
	}
	// "18:00 UTC" becomes "18:00Z", and "19:00 +0100" becomes "19:00+0100".
	if clock, zone, spaced := strings.Cut(strings.Replace(text, "UTC", "Z", 1), " "); spaced {
		text = clock + zone
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			// Parse takes offsets of a day and more, which RFC 3339 cannot write.
			_, offset := t.Zone()
			return t, max(offset, -offset) < 24*60*60
		}
	}
	return time.Time{}, false
}
