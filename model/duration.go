package model

import (
	"fmt"
	"strings"
	"time"
)

// Duration is a time.Duration that reads and writes as text, such as "90m".
type Duration time.Duration

// Hours returns the duration in hours.
func (d Duration) Hours() float64 { return time.Duration(d).Hours() }

// String leaves out the zero units that time.Duration appends: "2h", not "2h0m0s".
func (d Duration) String() string {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a duration; write 90m or 36h", text)
	}
	*d = Duration(parsed)
	return nil
}
