package record

import (
	"bytes"
	"fmt"
	"strings"
	"time"
)

// isListing reports whether the output is the text of "scontrol show" for records that begin with firstKey, such as
// "PartitionName=". With no records, that text is a sentence such as "No reservations in the system".
func isListing(output []byte, firstKey string) bool {
	none := "No " + strings.ToLower(strings.TrimSuffix(firstKey, "Name=")) + "s in the system"
	return bytes.HasPrefix(output, []byte(firstKey)) || bytes.HasPrefix(output, []byte(none))
}

// splitListing splits the text of "scontrol show" into records, each a map of its Key=Value words. A record begins
// with firstKey, and may span several lines.
func splitListing(output, firstKey string) []map[string]string {
	var records []map[string]string
	for line := range strings.Lines(output) {
		if strings.HasPrefix(strings.TrimSpace(line), firstKey+"=") {
			records = append(records, map[string]string{})
		}
		if len(records) == 0 {
			continue
		}
		keys := records[len(records)-1]
		for word := range strings.FieldsSeq(line) {
			key, value, ok := strings.Cut(word, "=")
			if _, seen := keys[key]; ok && !seen { // A key that comes again is part of a comment.
				keys[key] = strings.TrimPrefix(value, "(null)")
			}
		}
	}
	return records
}

// Settings returns the settings in the output of "scontrol show config", by name.
func Settings(output string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(output) {
		if key, value, ok := strings.Cut(line, "="); ok {
			settings[strings.TrimSpace(key)] = strings.TrimPrefix(strings.TrimSpace(value), "(null)")
		}
	}
	return settings
}

// SettingsTime returns the controller's time from the heading of "scontrol show config". It is zero unless the
// heading has it in seconds since 1970.
func SettingsTime(output string) time.Time {
	var epoch int64
	_, heading, _ := strings.Cut(output, "Configuration data as of ")
	if _, err := fmt.Sscanf(heading, "%d\n", &epoch); err != nil {
		return time.Time{}
	}
	return time.Unix(epoch, 0)
}
