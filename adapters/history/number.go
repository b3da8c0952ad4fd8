package history

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ambiguousNumber matches a number whose separator may be a decimal point or may set off thousands.
var ambiguousNumber = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)

// numberParser reads the numbers, counts and durations of one file. It takes a comma or a point as the decimal
// mark.
type numberParser struct {
	// commaMayBeDecimal is set for a file with semicolons or tabs. Spreadsheets save such files in countries where
	// the comma is the decimal mark and 1.234 means 1234. So 1.234 is refused there as ambiguous. 1,234 is refused in
	// any file.
	commaMayBeDecimal bool
}

// parse reads a number that is not negative.
func (n numberParser) parse(text string) (float64, error) {
	comma := strings.Contains(text, ",")
	if (comma || n.commaMayBeDecimal) && ambiguousNumber.MatchString(text) {
		return 0, fmt.Errorf("%q may be a fraction or have a thousands separator; write it without separator, or with other than three decimals",
			text)
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("%q is not a number; write digits, without unit or thousands separator", text)
	}
	if value < 0 {
		return 0, fmt.Errorf("%q is negative; correct it, or leave the cell empty if it is unknown", text)
	}
	return value, nil
}

// count reads a number of GPUs or nodes.
func (n numberParser) count(text string) (int, error) {
	value, err := n.parse(text)
	if err == nil && (value != math.Trunc(value) || value > maxGPUs) {
		err = fmt.Errorf("%q is not a whole number up to %d; round a part of a GPU up", text, maxGPUs)
	}
	return int(value), err
}

// duration reads seconds, [D-]HH:MM:SS, or a duration with units.
func (n numberParser) duration(text string) (time.Duration, error) {
	switch {
	case strings.Count(text, ":") == 1:
		return 0, fmt.Errorf("%q may be hours and minutes or minutes and seconds; write 1:30:00, 90m or 5400", text)
	case strings.ContainsAny(text, "dhms") || isoDuration.MatchString(text):
		return parseUnitDuration(text)
	case strings.Contains(text, ":"):
		return parseSlurmDuration(text)
	}
	value, err := n.parse(text)
	if err != nil {
		return 0, err
	}
	return durationOfSeconds(value)
}

// durationOfSeconds converts seconds to a duration, rounded to a microsecond.
func durationOfSeconds(value float64) (time.Duration, error) {
	if value > maxDuration.Seconds() {
		return 0, fmt.Errorf("%.0f seconds are more than 50 years; durations are in seconds", value)
	}
	return time.Duration(math.Round(value*1e6)) * time.Microsecond, nil
}

var (
	// daysAndClock matches "0 days 13:00:00" and "1 day, 2:03:04", as pandas, Python and PostgreSQL write a duration.
	daysAndClock = regexp.MustCompile(`^(\d+) ?d(?:ays?)?,? ?(\d+:[0-5]\d:[0-5]\d(?:\.\d+)?)$`)
	// isoDuration matches ISO 8601's "P1DT2H30M", without years, months and weeks.
	isoDuration = regexp.MustCompile(`^P(\d+D|(\d+D)?T[\d.HMS]+)$`)
	isoMarks    = strings.NewReplacer("P", "", "T", "", "D", "d", "H", "h", "M", "m", "S", "s")
	// unitLetters shortens the units of "1 hour 30 mins". Of two words that begin alike, the longer stands first.
	unitLetters = strings.NewReplacer(" ", "", "days", "d", "day", "d", "hours", "h", "hour", "h", "hrs", "h", "hr", "h",
		"minutes", "m", "minute", "m", "mins", "m", "min", "m", "seconds", "s", "second", "s", "secs", "s", "sec", "s")
)

// parseUnitDuration reads a duration with units, such as "2d12h", "90 minutes", "2 days 12:00:00" or "P2DT12H".
func parseUnitDuration(text string) (time.Duration, error) {
	if m := daysAndClock.FindStringSubmatch(text); m != nil {
		return parseSlurmDuration(m[1] + "-" + m[2])
	}
	short := unitLetters.Replace(text)
	if isoDuration.MatchString(text) {
		short = isoMarks.Replace(text)
	}
	days, rest, ok := strings.Cut(short, "d")
	if !ok {
		// Without a "d", Cut has left the whole text in days.
		days, rest = "0", days
	}
	if rest == "" {
		rest = "0"
	}
	count, errDays := strconv.ParseFloat(days, 64)
	d, errRest := time.ParseDuration(rest)
	if errDays != nil || errRest != nil || !(count >= 0) || d < 0 {
		return 0, fmt.Errorf("%q is not a duration; write 5400, 90m or 1h30m", text)
	}
	return durationOfSeconds(count*day.Seconds() + d.Seconds())
}

// slurmDurationPattern captures the days, hours, minutes and seconds of [[D-]HH:]MM:SS.
var slurmDurationPattern = regexp.MustCompile(`^(?:(\d+)-)?(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)$`)

// parseSlurmDuration reads [[D-]HH:]MM:SS.
func parseSlurmDuration(text string) (time.Duration, error) {
	m := slurmDurationPattern.FindStringSubmatch(text)
	if m == nil || m[1] != "" && m[2] == "" { // Days need hours after them.
		return 0, fmt.Errorf("%q is not a duration; write 01:30:00 or 2-12:00:00", text)
	}
	total := 0.0
	for i, unit := range []float64{86400, 3600, 60, 1} {
		part, _ := strconv.ParseFloat(m[i+1], 64) // A part that is left out is 0.
		total += part * unit
	}
	return durationOfSeconds(total)
}
