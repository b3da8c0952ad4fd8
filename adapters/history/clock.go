package history

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/model"
)

const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
	// lastEpoch is in the year 5138. A larger number is in milliseconds or is a date without separators.
	lastEpoch = 1e11
)

// clock reads the times of one file.
type clock struct {
	zone *time.Location
	// order is given, or learned from the first date that can be read only one way.
	order      string
	assumedUTC int
}

// moment is a time as it was written. Early and late differ in the hour that a clock change repeats.
type moment struct{ early, late time.Time }

func exactly(t time.Time) moment { return moment{t.UTC(), t.UTC()} }

func (m moment) repeated() bool { return !m.early.Equal(m.late) }

// notBefore returns the first reading that is not before t, or else the last.
func (m moment) notBefore(t time.Time) time.Time {
	if m.early.Before(t) {
		return m.late
	}
	return m.early
}

var (
	epoch       = regexp.MustCompile(`^\d+([.,]\d+)?$`)
	yearFirst   = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)`)
	yearLast    = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4})`)
	dayAndName  = regexp.MustCompile(`^(?:[A-Z]{3,9},? )?(\d\d?)[- ]([A-Z]{3})[A-Z]*[- ](\d{4})`)
	nameAndDay  = regexp.MustCompile(`^(?:[A-Z]{3,9},? )?([A-Z]{3})[A-Z]* (\d\d?),? (\d{4})`)
	timeAndZone = regexp.MustCompile(`^(?:(?:T|,? +|-)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([AP]M)?)? ?(?:([+-]\d\d):?(\d\d)?)? ?(Z|UTC|GMT)?$`)
)

func (c *clock) parse(text string) (moment, error) {
	if epoch.MatchString(text) {
		value, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if value >= lastEpoch {
			return moment{}, fmt.Errorf("%q is too large for epoch seconds; if it is in milliseconds, divide by 1000", text)
		}
		return exactly(time.UnixMicro(int64(value*1e6 + 0.5))), nil
	}
	date, rest, err := c.date(strings.ToUpper(text))
	if err != nil {
		return moment{}, fmt.Errorf("%q %w", text, err)
	}
	m := timeAndZone.FindStringSubmatch(rest)
	if m == nil {
		return moment{}, fmt.Errorf("%q %w", text, errNotATime)
	}
	hour, minute, second := atoi(m[1]), atoi(m[2]), atoi(m[3])
	if m[5] != "" && hour <= 12 {
		if hour %= 12; m[5] == "PM" {
			hour += 12
		}
	}
	wall := time.Date(date[0], time.Month(date[1]), date[2], hour, minute, second, atoi((m[4] + "000000000")[:9]), time.UTC)
	// time.Date carries over what is out of range.
	if int(wall.Month()) != date[1] || wall.Day() != date[2] || wall.Minute() != minute || wall.Second() != second ||
		date[0] < 1970 || date[0] > 5000 {
		return moment{}, fmt.Errorf("%q %w", text, errNotATime)
	}
	switch {
	case m[6] != "":
		offset := time.Duration(atoi(m[6]))*time.Hour + time.Duration(atoi(m[6][:1]+m[7]))*time.Minute
		return exactly(wall.Add(-offset)), nil
	case m[8] != "":
		return exactly(wall), nil
	}
	return c.inZone(text, wall)
}

var errNotATime = errors.New("is not a time; write 2026-03-03T18:00:00Z or epoch seconds")

// date reads the year, month and day that a text begins with.
func (c *clock) date(text string) (date [3]int, rest string, err error) {
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		return [3]int{atoi(m[1]), atoi(m[2]), atoi(m[3])}, text[len(m[0]):], nil
	}
	if m := dayAndName.FindStringSubmatch(text); m != nil {
		return [3]int{atoi(m[3]), monthNamed(m[2]), atoi(m[1])}, text[len(m[0]):], nil
	}
	if m := nameAndDay.FindStringSubmatch(text); m != nil {
		return [3]int{atoi(m[3]), monthNamed(m[1]), atoi(m[2])}, text[len(m[0]):], nil
	}
	m := yearLast.FindStringSubmatch(text)
	if m == nil {
		return date, "", errNotATime
	}
	first, second := atoi(m[1]), atoi(m[3])
	switch {
	case first > 12 || m[2] == ".": // Nobody writes the month first with dots.
		c.order = cmp.Or(c.order, dayFirst)
	case second > 12:
		c.order = cmp.Or(c.order, monthFirst)
	case c.order == "" && first != second:
		return date, "", errors.New("may have the day or the month first; give --date-order dmy or mdy")
	}
	if c.order == monthFirst {
		first, second = second, first
	}
	if second > 12 {
		return date, "", fmt.Errorf("does not fit the date order %s; write all dates one way", c.order)
	}
	return [3]int{atoi(m[4]), second, first}, text[len(m[0]):], nil
}

// inZone finds the instants at which the zone's clocks showed a time, given as if in UTC.
func (c *clock) inZone(text string, wall time.Time) (moment, error) {
	if c.zone == nil {
		c.assumedUTC++
		return exactly(wall), nil
	}
	var m moment
	for _, near := range []time.Duration{-day, day} {
		_, offset := wall.Add(near).In(c.zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second)
		if _, then := t.In(c.zone).Zone(); then != offset {
			continue
		}
		if m.late = t; m.early.IsZero() {
			m.early = t
		}
	}
	if m.early.IsZero() {
		return m, fmt.Errorf("%q does not exist in %s, whose clocks skipped it; is the zone right?", text, c.zone)
	}
	return m, nil
}

// countsDays is true if the submissions, read as epoch seconds, all lie where a spreadsheet counts the
// days from 1998 to 2064, and one has a fraction. The records are sorted.
func countsDays(records []model.Record) bool {
	return records[0].Submitted.Unix() > 36_000 && records[len(records)-1].Submitted.Unix() < 60_000 &&
		slices.ContainsFunc(records, func(r model.Record) bool { return r.Submitted.Nanosecond() != 0 })
}

// monthNamed returns 0 for an unknown name.
func monthNamed(name string) int {
	if t, err := time.Parse("Jan", name); err == nil {
		return int(t.Month())
	}
	return 0
}

// atoi reads digits that a pattern has matched. None are 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
