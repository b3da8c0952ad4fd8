package history

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"

	"dayahead/model"
)

// The values of Options.DateOrder.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

// timeParser reads the times of one file, in the spellings of Slurm, spreadsheets and data frames.
type timeParser struct {
	// zone is that of times written without one. Nil means UTC.
	zone *time.Location
	// order is dayFirst or monthFirst. It is given, or learned from the first date that can be read only one way.
	order string
	// assumedUTC counts the times without a zone that were read as UTC because zone is nil.
	assumedUTC int
}

// writtenTime is the instants that a written time can mean. When clocks go back, a time such as 02:30 happens
// twice: first at early, and again at late. For any other time the two are equal.
type writtenTime struct{ early, late time.Time }

// exactly returns a writtenTime with only one reading.
func exactly(t time.Time) writtenTime { return writtenTime{t.UTC(), t.UTC()} }

// repeated reports whether the time lies in the hour that a clock change repeats.
func (w writtenTime) repeated() bool { return !w.early.Equal(w.late) }

// notBefore returns the early reading, unless that is before t, and then the late one.
func (w writtenTime) notBefore(t time.Time) time.Time {
	if w.early.Before(t) {
		return w.late
	}
	return w.early
}

// The patterns are for text in capitals. Those for dates match only its beginning.
var (
	// epoch matches seconds since 1970, such as 1773392400.5.
	epoch = regexp.MustCompile(`^\d+([.,]\d+)?$`)
	// yearFirst matches 2026-03-13.
	yearFirst = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)`)
	// yearLast matches 13.03.2026 and 03/13/2026. Group 2 is the separator.
	yearLast = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4})`)
	// dayAndName matches FRI, 13 MAR 2026, with or without the weekday.
	dayAndName = regexp.MustCompile(`^(?:[A-Z]{3,9},? )?(\d\d?)[- ]([A-Z]{3})[A-Z]*[- ](\d{4})`)
	// nameAndDay matches FRI, MARCH 13, 2026, with or without the weekday.
	nameAndDay = regexp.MustCompile(`^(?:[A-Z]{3,9},? )?([A-Z]{3})[A-Z]* (\d\d?),? (\d{4})`)
	// timeAndZone matches all that follows a date, such as T18:00:00+01:00. Its groups, all optional, are hour,
	// minute, second, fraction, AM or PM, the offset's signed hours, the offset's minutes, and a name for UTC.
	timeAndZone = regexp.MustCompile(`^(?:(?:T|,? +|-)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([AP]M)?)?` +
		` ?(?:([+-]\d\d):?(\d\d)?)? ?(Z|UTC|GMT)?$`)
)

// parse reads epoch seconds, or a date with an optional time of day and an optional zone.
func (c *timeParser) parse(text string) (writtenTime, error) {
	if epoch.MatchString(text) {
		value, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if value >= maxEpochSeconds {
			return writtenTime{}, fmt.Errorf("%q is too large for epoch seconds; if it is in milliseconds, divide by 1000",
				text)
		}
		return exactly(time.UnixMicro(int64(value*1e6 + 0.5))), nil
	}
	date, rest, err := c.parseDate(strings.ToUpper(text))
	if err != nil {
		return writtenTime{}, fmt.Errorf("%q %w", text, err)
	}
	match := timeAndZone.FindStringSubmatch(rest)
	if match == nil {
		return writtenTime{}, fmt.Errorf("%q %w", text, errNotATime)
	}
	hour := atoi(match[1])
	minute := atoi(match[2])
	second := atoi(match[3])
	nanosecond := atoi((match[4] + "000000000")[:9]) // The fraction is padded to nine digits.
	amOrPM := match[5]
	offsetHours := match[6]
	offsetMinutes := match[7]
	namesUTC := match[8] != ""
	if amOrPM != "" && hour <= 12 {
		hour %= 12
		if amOrPM == "PM" {
			hour += 12
		}
	}
	wall := time.Date(date.year, time.Month(date.month), date.day, hour, minute, second, nanosecond, time.UTC)
	// time.Date carries over what is out of range: it would read 31 April as 1 May.
	if int(wall.Month()) != date.month || wall.Day() != date.day || wall.Minute() != minute || wall.Second() != second ||
		date.year < minYear || date.year > maxYear {
		return writtenTime{}, fmt.Errorf("%q %w", text, errNotATime)
	}
	switch {
	case offsetHours != "":
		sign := offsetHours[:1]
		offset := time.Duration(atoi(offsetHours))*time.Hour + time.Duration(atoi(sign+offsetMinutes))*time.Minute
		return exactly(wall.Add(-offset)), nil
	case namesUTC:
		return exactly(wall), nil
	}
	return c.inZone(text, wall)
}

var errNotATime = errors.New("is not a time; write 2026-03-03T18:00:00Z or epoch seconds")

// calendarDate is a date as it was written. Its parts may be out of range.
type calendarDate struct{ year, month, day int }

// parseDate reads the date that a text in capitals begins with, and returns the rest of the text.
func (c *timeParser) parseDate(text string) (date calendarDate, rest string, err error) {
	if match := yearFirst.FindStringSubmatch(text); match != nil {
		return calendarDate{year: atoi(match[1]), month: atoi(match[2]), day: atoi(match[3])}, text[len(match[0]):], nil
	}
	if match := dayAndName.FindStringSubmatch(text); match != nil {
		return calendarDate{year: atoi(match[3]), month: monthNamed(match[2]), day: atoi(match[1])}, text[len(match[0]):], nil
	}
	if match := nameAndDay.FindStringSubmatch(text); match != nil {
		return calendarDate{year: atoi(match[3]), month: monthNamed(match[1]), day: atoi(match[2])}, text[len(match[0]):], nil
	}
	match := yearLast.FindStringSubmatch(text)
	if match == nil {
		return date, "", errNotATime
	}
	first := atoi(match[1])
	second := atoi(match[3])
	switch {
	case first > 12 || match[2] == ".": // Nobody writes the month first with dots.
		c.order = cmp.Or(c.order, dayFirst)
	case second > 12:
		c.order = cmp.Or(c.order, monthFirst)
	case c.order == "" && first != second:
		return date, "", errors.New("may have the day or the month first; give --date-order dmy or mdy")
	}
	if c.order == monthFirst {
		first, second = second, first
	}
	// From here on, first is the day and second the month.
	if second > 12 {
		return date, "", fmt.Errorf("does not fit the date order %s; write all dates one way", c.order)
	}
	return calendarDate{year: atoi(match[4]), month: second, day: first}, text[len(match[0]):], nil
}

// inZone finds the instants at which the clocks of c.zone showed a time. wall is that time as if it were in UTC.
func (c *timeParser) inZone(text string, wall time.Time) (writtenTime, error) {
	if c.zone == nil {
		c.assumedUTC++
		return exactly(wall), nil
	}
	// The offsets of the day before and the day after are those on both sides of any clock change.
	var w writtenTime
	for _, near := range []time.Duration{-day, day} {
		_, offset := wall.Add(near).In(c.zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second)
		if _, offsetThen := t.In(c.zone).Zone(); offsetThen != offset { // The offset was not in force at that instant.
			continue
		}
		w.late = t
		if w.early.IsZero() {
			w.early = t
		}
	}
	if w.early.IsZero() {
		return w, fmt.Errorf("%q does not exist in %s, whose clocks skipped it; is the zone right?", text, c.zone)
	}
	return w, nil
}

// looksLikeSpreadsheetDays reports whether the submissions, which were read as epoch seconds, are more likely a
// spreadsheet's counts of days, such as 46094.375: all lie in the range of such counts, and one has a fraction.
func looksLikeSpreadsheetDays(records iter.Seq[model.Record]) bool {
	hasFraction := false
	for r := range records {
		if r.Submitted.Unix() <= minSpreadsheetDay || r.Submitted.Unix() >= maxSpreadsheetDay {
			return false
		}
		hasFraction = hasFraction || r.Submitted.Nanosecond() != 0
	}
	return hasFraction
}

// monthNamed returns the number of a month by its first three letters, or 0 for an unknown name.
func monthNamed(name string) int {
	if t, err := time.Parse("Jan", name); err == nil {
		return int(t.Month())
	}
	return 0
}

// atoi reads digits that a regular expression has matched. Empty text gives 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
