package history

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	maxGPUs = 10_000_000
	day     = 24 * time.Hour
	// maxDuration is far from overflow, also when a few are added.
	maxDuration = 50 * 365 * day
)

// thousands matches a number whose separator may be a decimal point or may set off thousands.
var thousands = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)

// numbers reads the numbers of one file.
type numbers struct {
	// commaMayBeDecimal is for a file with semicolons or tabs, as saved where 1.234 is over a thousand.
	commaMayBeDecimal bool
}

// parse reads a number that is not negative.
func (n numbers) parse(text string) (float64, error) {
	comma := strings.Contains(text, ",")
	if (comma || n.commaMayBeDecimal) && thousands.MatchString(text) {
		return 0, fmt.Errorf("%q may be a fraction or have a thousands separator; write it without separator, or with other than three decimals", text)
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
func (n numbers) count(text string) (int, error) {
	value, err := n.parse(text)
	if err == nil && (value != math.Trunc(value) || value > maxGPUs) {
		err = fmt.Errorf("%q is not a whole number up to %d; round a part of a GPU up", text, maxGPUs)
	}
	return int(value), err
}

// duration reads seconds, a Go duration, which may begin with days (2d12h), or [D-]HH:MM:SS.
func (n numbers) duration(text string) (time.Duration, error) {
	switch {
	case strings.Count(text, ":") == 1:
		return 0, fmt.Errorf("%q may be hours and minutes or minutes and seconds; write 1:30:00, 90m or 5400", text)
	case strings.Contains(text, ":"):
		return slurmDuration(text)
	case strings.ContainsAny(text, "dhms"):
		return unitDuration(text)
	}
	value, err := n.parse(text)
	if err != nil {
		return 0, err
	}
	return seconds(value)
}

func seconds(value float64) (time.Duration, error) {
	if value > maxDuration.Seconds() {
		return 0, fmt.Errorf("%.0f seconds are more than 50 years; durations are in seconds", value)
	}
	return time.Duration(math.Round(value*1e6)) * time.Microsecond, nil
}

func unitDuration(text string) (time.Duration, error) {
	days, rest, ok := strings.Cut(strings.ReplaceAll(text, " ", ""), "d")
	if !ok {
		days, rest = "0", days
	}
	if rest == "" {
		rest = "0"
	}
	count, badDays := strconv.ParseFloat(days, 64)
	d, badRest := time.ParseDuration(rest)
	if badDays != nil || badRest != nil || !(count >= 0) || d < 0 {
		return 0, fmt.Errorf("%q is not a duration; write 5400, 90m or 1h30m", text)
	}
	return seconds(count*day.Seconds() + d.Seconds())
}

var slurmClock = regexp.MustCompile(`^(?:(\d+)-)?(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)$`)

// slurmDuration reads [[D-]HH:]MM:SS.
func slurmDuration(text string) (time.Duration, error) {
	m := slurmClock.FindStringSubmatch(text)
	if m == nil || m[1] != "" && m[2] == "" {
		return 0, fmt.Errorf("%q is not a duration; write 01:30:00 or 2-12:00:00", text)
	}
	total := 0.0
	for i, unit := range []float64{86400, 3600, 60, 1} {
		part, _ := strconv.ParseFloat(m[i+1], 64) // A part that is left out is 0.
		total += part * unit
	}
	return seconds(total)
}
