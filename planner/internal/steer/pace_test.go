package steer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func paceFor(cycle, tick, slot, horizon time.Duration) pace {
	policy := model.Policy{Slot: model.Duration(slot), Horizon: model.Duration(horizon)}
	return paceOf(&View{Cycle: cycle, Tick: tick, Snapshot: &model.Snapshot{Policy: policy}})
}

func TestThePaceFollowsTheSlotAndTheHorizon(t *testing.T) {
	const second, minute, hour = time.Second, time.Minute, time.Hour
	standard := pace{
		slot: 5 * minute, due: 30 * minute, window: 15 * minute, shortestHold: 5 * minute, longestHold: 45 * minute, renewHold: 10 * minute,
		headStart: 4 * hour, wayBack: 4 * hour, copyAhead: 2 * hour, thinSlack: hour, pressing: 30 * minute,
	}
	assert.Equal(t, standard, paceFor(30*minute, minute, 5*minute, 24*hour))
	assert.Equal(t, standard, paceFor(24*hour, minute, 5*minute, 24*hour), "a daily cycle holds no job for a day")
	assert.Equal(t, 45*minute, paceFor(hour, minute, 30*minute, 48*hour).longestHold)

	short := paceFor(30*minute, 5*second, 5*second, hour)
	assert.Equal(t, []time.Duration{30 * second, 2 * minute, 2 * minute, 10 * minute}, []time.Duration{short.due, short.window, short.longestHold, short.wayBack})
	for _, tick := range []time.Duration{second, minute, hour} {
		assert.GreaterOrEqual(t, paceFor(tick, tick, tick, 100*tick).renewHold, 2*tick, "a hold is renewed before it lapses")
	}
}
