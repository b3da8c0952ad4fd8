package tag

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"dayahead/model/input"
)

// signalName matches the signals that a job can catch, by name or by number. KILL and STOP are not among them.
var signalName = regexp.MustCompile(`(?i)^((SIG)?(HUP|INT|QUIT|USR1|USR2|TERM|ALRM|URG|XCPU|TSTP|CONT)|[23]|1[0245])$`)

// parseYesNo reads yes, no and their synonyms. A tag without a value means yes.
func parseYesNo(value string) (on, ok bool) {
	switch strings.ToLower(value) {
	case "", "yes", "true", "on":
		return true, true
	case "no", "false", "off", "0":
		return false, true
	}
	return value == "1", value == "1" // "1" is yes, and anything else is not valid.
}

// splitList splits a list such as "fra+ams". It accepts separators other than the comma, because in a Slurm comment commas
// separate the tags themselves.
func splitList(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("+,:;| ", r) })
}

// parseDeadline reads either a time, which it returns as at, or a duration from the job's submission, which it returns as
// within.
func parseDeadline(value string) (at time.Time, within time.Duration, ok bool) {
	if within, ok = parseDuration(value); ok {
		return time.Time{}, within, within > 0
	}
	if at, ok = input.ParseTime(value); !ok || at.Year() < 1970 || at.Year() >= 9999 {
		return time.Time{}, 0, false
	}
	return at, 0, true
}

// parseDuration reads a duration that is not negative.
func parseDuration(value string) (time.Duration, bool) {
	d, ok := input.ParseDuration(value)
	return d, ok && d >= 0
}

// parseGB reads a size such as "80", "80GB" or "80GiB". All three give 80.
func parseGB(value string) (float64, bool) {
	number := strings.ToUpper(value)
	for _, unit := range []string{"GIB", "GI", "GB", "G"} {
		number = strings.TrimSuffix(number, unit)
	}
	gb, err := strconv.ParseFloat(number, 64)
	return gb, err == nil && gb >= 0 && gb < math.MaxInt32
}

func parseRacks(value string) (int, bool) {
	if value == "min" {
		return FewestRacks, true
	}
	racks, err := strconv.Atoi(value)
	return racks, err == nil && racks > 0
}
