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
