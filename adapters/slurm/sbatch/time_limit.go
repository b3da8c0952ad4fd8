package sbatch

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"dayahead/internal/excerpt"
)

// timeLimit captures the optional days of a value of --time, and up to three numbers after them.
var timeLimit = regexp.MustCompile(`^(?:(\d{1,4})-)?(\d{1,6})(?::(\d{1,6}))?(?::(\d{1,6}))?$`)

// limitOf reads a value of --time, and returns zero for no limit. As in sbatch, "90" is 90 minutes, "1:30" is a
// minute and a half, "1:30:00" is an hour and a half, and "2-12" is two days and 12 hours.
func limitOf(text string) (time.Duration, error) {
	if text == "" || text == "-1" || strings.EqualFold(text, "unlimited") || strings.EqualFold(text, "infinite") {
		return 0, nil
	}
	parts := timeLimit.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("--time %q is not a time limit", excerpt.Of(text))
	}
	units := []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}
	// Without days and without a third number, the text is minutes or minutes:seconds.
	if parts[1] == "" && parts[4] == "" {
		units = []time.Duration{0, time.Minute, time.Second, 0}
	}
	var limit time.Duration
	for i, unit := range units {
		n, _ := strconv.Atoi(parts[i+1])
		limit += time.Duration(n) * unit
	}
	return limit, nil
}
