package settings

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// ParseSchedule reads a cron line, which is in UTC unless it names a zone.
func ParseSchedule(line string) (cron.Schedule, error) {
	fields := strings.Fields(line)
	if len(fields) == 0 || !strings.HasPrefix(fields[0], "TZ=") && !strings.HasPrefix(fields[0], "CRON_TZ=") {
		fields = append([]string{"TZ=UTC"}, fields...)
	}
	var schedule cron.Schedule
	err := errors.New("it names no times")
	if len(fields) > 1 { // The parser panics on a zone alone.
		schedule, err = cron.ParseStandard(strings.Join(fields, " "))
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
