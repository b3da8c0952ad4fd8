package input_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model/input"
)

func TestADurationMayBeginWithDays(t *testing.T) {
	for text, hours := range map[string]float64{"0": 0, "90m": 1.5, "2d": 48, "2d12h": 60, "-1h": -1, "-1d1h": -25} {
		d, ok := input.ParseDuration(text)
		assert.True(t, ok, text)
		assert.Equal(t, time.Duration(hours*float64(time.Hour)), d, text)
	}
	for _, text := range []string{"", "2", "d", "1.5d", "1d-1h", "1h2d", "2days", "5000d", "4000d2500000h"} {
		_, ok := input.ParseDuration(text)
		assert.False(t, ok, text)
	}
}
