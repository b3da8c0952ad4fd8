package record

import (
	"bytes"
	"fmt"
	"strings"
	"time"
)

// isListing reports whether the output is that of "scontrol show", which may say "No reservations in the system".
func isListing(output []byte, firstKey string) bool {
	none := "No " + strings.ToLower(strings.TrimSuffix(firstKey, "Name=")) + "s in the system"
	return bytes.HasPrefix(output, []byte(firstKey)) || bytes.HasPrefix(output, []byte(none))
}

// listing splits the output of "scontrol show", on one line each or not, into records that begin with a key.
func listing(output, firstKey string) []map[string]string {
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
			if _, seen := keys[key]; ok && !seen { // a later one is part of a comment
				keys[key] = strings.TrimPrefix(value, "(null)")
			}
		}
	}
	return records
}

// Settings reads the output of "scontrol show config".
func Settings(output string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(output) {
		if key, value, ok := strings.Cut(line, "="); ok {
			settings[strings.TrimSpace(key)] = strings.TrimPrefix(strings.TrimSpace(value), "(null)")
		}
	}
	return settings
}

// SettingsTime returns the controller's time from the same output, or zero unless that has it as an epoch.
func SettingsTime(output string) time.Time {
	var epoch int64
	_, heading, _ := strings.Cut(output, "Configuration data as of ")
	if _, err := fmt.Sscanf(heading, "%d\n", &epoch); err != nil {
		return time.Time{}
	}
	return time.Unix(epoch, 0)
}
