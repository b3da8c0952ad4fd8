package slot

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

var nine = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

func gridWith(slot time.Duration) Grid {
	return GridOf(&model.Snapshot{Now: nine, Policy: model.Policy{Slot: model.Duration(slot), Horizon: model.Duration(24 * time.Hour)}})
}

func TestALengthIsRoundedUp(t *testing.T) {
	g := gridWith(5 * time.Minute)
	for d, want := range map[time.Duration]int{-time.Hour: 0, 0: 0, time.Second: 1, 10 * time.Minute: 2, 11 * time.Minute: 3} {
		assert.Equal(t, want, g.Count(model.Duration(d)), d)
	}
	assert.Equal(t, 288, g.Horizon())
	assert.Equal(t, 15*time.Minute, g.RoundUp(11.0/60))
	assert.InDelta(t, 1.5, g.Hours(18), 1e-12)
}

func TestATimeLiesInOneSlotAndBeforeTheNext(t *testing.T) {
	g := gridWith(5 * time.Minute)
	inside := nine.Add(11 * time.Minute)
	assert.Equal(t, 2, g.Containing(inside))
	assert.Equal(t, 3, g.AtOrAfter(inside))
	assert.InDelta(t, 2.2, g.Offset(inside), 1e-12)
	assert.Equal(t, 1, g.AtOrAfter(nine.Add(time.Millisecond)))
	assert.Equal(t, nine.Add(-10*time.Minute), g.Time(-2))
	for _, past := range []time.Time{{}, nine.Add(-time.Hour)} {
		assert.Zero(t, g.Containing(past))
		assert.Zero(t, g.AtOrAfter(past))
	}
}

func TestRoundingErrorsCostNoSlot(t *testing.T) {
	for _, length := range []time.Duration{time.Second, 7 * time.Second, 5 * time.Minute, time.Hour} {
		g := gridWith(length)
		for slot := range 2000 {
			assert.Equal(t, slot, g.AtOrAfter(g.Time(slot)))
			assert.Equal(t, slot, g.Containing(g.Time(slot)))
			assert.Equal(t, slot, g.CountHours(g.Hours(slot)))
		}
	}
}

func TestFarTimesDoNotOverflow(t *testing.T) {
	far := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	hourly := gridWith(time.Hour)
	assert.Equal(t, far, hourly.Time(hourly.AtOrAfter(far)))
	assert.Equal(t, Never, gridWith(time.Second).AtOrAfter(far))
	assert.Equal(t, Never, hourly.CountHours(math.Inf(1)))
	assert.Equal(t, 100*365*24*time.Hour, hourly.RoundUp(math.Inf(1)))
}
