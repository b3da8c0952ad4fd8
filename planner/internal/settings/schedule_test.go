package settings

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestScheduleIsInUTCUnlessItNamesAZone(t *testing.T) {
	nine := time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)
	tokyo := nine.In(time.FixedZone("", 9*3600))
	for line, after := range map[string]time.Duration{"0 12 * * *": 3 * time.Hour, "TZ=Europe/Oslo\t0 12 * * *": 2 * time.Hour, "@every 10m": 10 * time.Minute} {
		schedule, err := ParseSchedule(line)
		require.NoError(t, err)
		assert.Equal(t, after, schedule.Next(tokyo).Sub(nine), line)
	}
}

func TestDaysAreThoseOfLinuxsCron(t *testing.T) {
	// March 2026 begins on a Sunday.
	for days, want := range map[string][]int{
		"* * 7": {1, 8, 15}, "* * 0": {1, 8, 15}, "* * 5-7": {1, 6, 7}, "* * Fri-Sun": {1, 6, 7}, "* * 2,7": {1, 3, 8},
		"* * 1-7/3": {1, 2, 5}, "* * 2-7/2": {3, 5, 7}, "* * 0-7": {1, 2, 3}, "* * sun-tue": {1, 2, 3},
		"*/2 * MON": {9, 23, 13}, "1-31/2 * MON": {1, 2, 3}, "2-4 * */2": {3, 2, 4}, "4 * 1": {2, 4, 9},
	} {
		schedule, err := ParseSchedule("0 8 " + days)
		require.NoError(t, err, days)
		var got []int
		for at := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC); len(got) < len(want); {
			at = schedule.Next(at)
			got = append(got, at.Day())
		}
		assert.Equal(t, want, got, days)
	}
	for _, weekday := range []string{"8", "7-5", "1-7/0", "x-7", "8-7"} {
		_, err := ParseSchedule("0 8 * * " + weekday)
		assert.ErrorContains(t, err, "is not a cron line", weekday)
	}
}
