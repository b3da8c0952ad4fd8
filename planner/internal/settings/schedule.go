package settings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// ParseSchedule reads a cron line, which is in UTC unless it names a zone. It reads the line as the cron of Linux does.
func ParseSchedule(line string) (cron.Schedule, error) {
	fields := strings.Fields(line)
	if len(fields) == 0 || !strings.HasPrefix(fields[0], "TZ=") && !strings.HasPrefix(fields[0], "CRON_TZ=") {
		fields = append([]string{"TZ=UTC"}, fields...)
	}
	var schedule cron.Schedule
	err := errors.New("it names no times")
	if len(fields) > 1 { // The parser panics on a zone alone.
		schedule, err = parseFields(fields)
	}
	// A line such as "0 0 30 2 *" parses, but has no next time.
	if err == nil && schedule.Next(time.Unix(0, 0)).IsZero() {
		err = errors.New("that day never comes")
	}
	if err != nil {
		return nil, fmt.Errorf(`%q is not a cron line (%w); write "*/30 * * * *" or "TZ=Europe/Oslo 0 8 * * 1-5"`, line, err)
	}
	return schedule, nil
}

// The positions of the two fields for days, in a line that begins with its zone.
const (
	dayOfMonthField = 3
	dayOfWeekField  = 5
)

// parseFields has the cron library read a line, and mends the two things that it reads otherwise than Linux's cron.
func parseFields(fields []string) (cron.Schedule, error) {
	if len(fields) != dayOfWeekField+1 { // Such as "@daily".
		return cron.ParseStandard(strings.Join(fields, " "))
	}
	// A day must match both fields if either begins with *, and else only one: "*/2 * MON" is the Mondays with an odd
	// date. The library forgets the * before a step.
	mustMatchBoth := strings.HasPrefix(fields[dayOfMonthField], "*") || strings.HasPrefix(fields[dayOfWeekField], "*")
	fields[dayOfWeekField] = withSundayAsZero(fields[dayOfWeekField])
	schedule, err := cron.ParseStandard(strings.Join(fields, " "))
	if days, ok := schedule.(*cron.SpecSchedule); ok && mustMatchBoth {
		const star = 1 << 63 // The library's mark for a field with *.
		days.Dom |= star
	}
	return schedule, err
}

// weekdays has the days' names in the order of their numbers.
var weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// withSundayAsZero rewrites the days of the week without 7, which the library does not take for Sunday: "1,5-7" becomes
// "1,5,6,0". So does "1,fri-sun". What it cannot read is left for the library to refuse.
func withSundayAsZero(field string) string {
	const sunday = 7
	var days []string
	for item := range strings.SplitSeq(field, ",") {
		bounds, stepText, _ := strings.Cut(item, "/")
		firstText, lastText, _ := strings.Cut(bounds, "-")
		first := weekdayNumber(firstText)
		last := weekdayNumber(cmp.Or(lastText, firstText))
		if first > 0 && strings.EqualFold(lastText, "sun") {
			last = sunday
		}
		step, err := strconv.ParseUint(cmp.Or(stepText, "1"), 10, 8)
		if last != sunday || first < 0 || first > last || err != nil || step == 0 {
			days = append(days, item)
			continue
		}
		for day := first; day <= last; day += int(step) {
			days = append(days, strconv.Itoa(day%sunday))
		}
	}
	return strings.Join(days, ",")
}

// weekdayNumber reads a day's number or name. It returns -1 for other text.
func weekdayNumber(text string) int {
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	return slices.Index(weekdays, strings.ToLower(text))
}
