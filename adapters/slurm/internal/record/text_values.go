package record

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// printedTime is the earliest and the latest instant that a printed time can mean. The two differ only in the
// hour that is repeated when clocks go back.
type printedTime struct{ early, late time.Time }

// parseTime reads a time that one of Slurm's tools printed: seconds since 1970, or a local time, which needs a
// zone. An unknown time is zero.
func parseTime(text string, zone *time.Location) (printedTime, error) {
	const layout = "2006-01-02T15:04:05"
	if text == "" || text == "Unknown" || text == "None" || text == "N/A" {
		return printedTime{}, nil
	}
	if epoch, err := strconv.ParseInt(text, 10, 64); err == nil {
		t := Number{Value: epoch}.Time()
		return printedTime{early: t, late: t}, nil
	}
	if _, err := time.Parse(layout, text); err != nil {
		return printedTime{}, fmt.Errorf("%q is not a time; run Slurm's tool with SLURM_TIME_FORMAT=%%s", text)
	}
	if zone == nil {
		return printedTime{}, fmt.Errorf("the time %s has no zone; state the cluster's time zone with --zone if this is saved output, "+
			"or run Slurm's tool with SLURM_TIME_FORMAT=%%s", text)
	}
	t, _ := time.ParseInLocation(layout, text, zone)
	both := printedTime{early: t.UTC(), late: t.UTC()}
	// Clocks go back by an hour, or in a few zones by half an hour.
	for _, shift := range []time.Duration{30 * time.Minute, time.Hour} {
		if t.Add(-shift).Format(layout) == text {
			both.early = t.Add(-shift).UTC()
		}
		if t.Add(shift).Format(layout) == text {
			both.late = t.Add(shift).UTC()
		}
	}
	return both, nil
}

// parseEpoch reads a time from a tool that Dayahead runs itself, and tells to print seconds since 1970.
func parseEpoch(text string) (time.Time, error) {
	both, err := parseTime(text, nil)
	return both.early, err
}

// parseNumber reads a count. Words such as NONE and Partition_Limit leave it unset.
func parseNumber(text string) Number {
	n, err := strconv.ParseInt(text, 10, 64)
	return Number{Value: n, Set: err == nil, Infinite: text == "UNLIMITED" || text == "INFINITE"}
}

// parseMinutes reads "2-12:00:00", "12:00:00" or a plain number, and returns minutes, rounded up.
func parseMinutes(text string) Number {
	if !strings.Contains(text, ":") {
		return parseNumber(text)
	}
	n := ParseSeconds(text)
	n.Value = (n.Value + 59) / 60
	return n
}

// ParseSeconds reads a length written as [days-]hours:minutes:seconds, and returns seconds. Any other text is
// unset.
func ParseSeconds(text string) Number {
	var days, hours, minutes, seconds int64
	if !strings.Contains(text, "-") {
		text = "0-" + text
	}
	if _, err := fmt.Sscanf(text, "%d-%d:%d:%d", &days, &hours, &minutes, &seconds); err != nil {
		return Number{}
	}
	return Number{Value: ((days*24+hours)*60+minutes)*60 + seconds, Set: true}
}
