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
		t := Number{Value: epoch}.Time()
		return [2]time.Time{t, t}, nil
	}
	if _, err := time.Parse(layout, text); err != nil {
		return [2]time.Time{}, fmt.Errorf("%q is not a time; run Slurm's tool with SLURM_TIME_FORMAT=%%s", text)
	}
	if zone == nil {
		return [2]time.Time{}, fmt.Errorf("the time %s has no zone; state the cluster's time zone with --zone if this is saved output, or run Slurm's tool with SLURM_TIME_FORMAT=%%s", text)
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

// epoch reads a time of a tool that Dayahead runs itself, and so asks for seconds since 1970.
func epoch(text string) (time.Time, error) {
	both, err := readings(text, nil)
	return both[0], err
}

// textNumber reads a count. Words such as NONE and Partition_Limit leave it unset.
func textNumber(text string) Number {
	n, err := strconv.ParseInt(text, 10, 64)
	return Number{Value: n, Set: err == nil, Infinite: text == "UNLIMITED" || text == "INFINITE"}
}

// textMinutes reads "2-12:00:00" or "12:00:00", rounding seconds up.
func textMinutes(text string) Number {
	if !strings.Contains(text, ":") {
		return textNumber(text)
	}
	n := Seconds(text)
	n.Value = (n.Value + 59) / 60
	return n
}

// Seconds reads a time written as [days-]hours:minutes:seconds. Anything else is not set.
func Seconds(text string) Number {
	var days, hours, minutes, seconds int64
	if !strings.Contains(text, "-") {
		text = "0-" + text
	}
	if _, err := fmt.Sscanf(text, "%d-%d:%d:%d", &days, &hours, &minutes, &seconds); err != nil {
		return Number{}
	}
	return Number{Value: ((days*24+hours)*60+minutes)*60 + seconds, Set: true}
}
