package record

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// readings returns the earliest and the latest moment that a printed time can mean. They differ only
// in the hour that a clock change repeats. An unknown time is zero.
func readings(text string, zone *time.Location) ([2]time.Time, error) {
	const layout = "2006-01-02T15:04:05"
	if text == "" || text == "Unknown" || text == "None" || text == "N/A" {
		return [2]time.Time{}, nil
	}
	if epoch, err := strconv.ParseInt(text, 10, 64); err == nil {
		t := Number{Value: epoch}.time()
		return [2]time.Time{t, t}, nil
	}
	if _, err := time.Parse(layout, text); err != nil {
		return [2]time.Time{}, fmt.Errorf("%q is not a time; run Slurm's tool with SLURM_TIME_FORMAT=%%s", text)
	}
	if zone == nil {
		return [2]time.Time{}, fmt.Errorf("the time %s has no zone; state the cluster's time zone, or run Slurm's tool with SLURM_TIME_FORMAT=%%s", text)
	}
	t, _ := time.ParseInLocation(layout, text, zone)
	both := [2]time.Time{t.UTC(), t.UTC()}
	for _, shift := range []time.Duration{30 * time.Minute, time.Hour} {
		if t.Add(-shift).Format(layout) == text {
			both[0] = t.Add(-shift).UTC()
		}
		if t.Add(shift).Format(layout) == text {
			both[1] = t.Add(shift).UTC()
		}
	}
	return both, nil
}

// firstFrom returns the earlier reading, unless that lies before a moment known to have come first.
func firstFrom(both [2]time.Time, from time.Time) time.Time {
	if both[0].Before(from) {
		return both[1]
	}
	return both[0]
}

// textNumber reads a count. Words such as NONE and Partition_Limit leave it unset.
func textNumber(text string) Number {
	n, err := strconv.ParseInt(text, 10, 64)
	return Number{Value: n, Set: err == nil, Infinite: text == "UNLIMITED" || text == "INFINITE"}
}

// textMinutes reads "2-12:00:00" or "12:00:00", rounding seconds up.
func textMinutes(text string) Number {
	var days, hours, minutes, seconds int64
	if !strings.Contains(text, ":") {
		return textNumber(text)
	}
	if !strings.Contains(text, "-") {
		text = "0-" + text
	}
	if _, err := fmt.Sscanf(text, "%d-%d:%d:%d", &days, &hours, &minutes, &seconds); err != nil {
		return Number{}
	}
	return Number{Value: (days*24+hours)*60 + minutes + min(seconds, 1), Set: true}
}
