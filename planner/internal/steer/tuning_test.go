package steer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func timingFor(cycle, tick, slot, horizon time.Duration) timing {
	policy := model.Policy{Slot: model.Duration(slot), Horizon: model.Duration(horizon)}
	return timingOf(&View{Cycle: cycle, Tick: tick, Snapshot: &model.Snapshot{Policy: policy}})
}

func TestTheTimingFollowsTheSlotAndTheHorizon(t *testing.T) {
	const second, minute, hour = time.Second, time.Minute, time.Hour
	standard := timing{
		slotLength: 5 * minute, lookAhead: 30 * minute, reservationLength: 15 * minute, shortestHold: 5 * minute, longestHold: 45 * minute, renewHoldWhenLeft: 10 * minute,
		deadlineLookAhead: 4 * hour, resumeLookAhead: 4 * hour, copyLead: 2 * hour, reserveSlack: hour, replanSlack: 30 * minute,
		headroomStep: 10 * minute,
	}
	assert.Equal(t, standard, timingFor(30*minute, minute, 5*minute, 24*hour))
	assert.Equal(t, standard, timingFor(24*hour, minute, 5*minute, 24*hour), "a daily cycle holds no job for a day")
	assert.Equal(t, 45*minute, timingFor(hour, minute, 30*minute, 48*hour).longestHold)

	short := timingFor(30*minute, 5*second, 5*second, hour)
	assert.Equal(t, []time.Duration{30 * second, 2 * minute, 2 * minute, 10 * minute}, []time.Duration{short.lookAhead, short.reservationLength, short.longestHold, short.resumeLookAhead})
	for _, tick := range []time.Duration{second, minute, hour} {
		assert.GreaterOrEqual(t, timingFor(tick, tick, tick, 100*tick).renewHoldWhenLeft, 2*tick, "a hold is renewed before it lapses")
	}
}
