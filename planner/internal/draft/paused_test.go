package draft

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/tracking"
)

func TestThePlanDoesNotSitOutTheWaitAfterARequeue(t *testing.T) {
	nine := time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)
	config := settings.DefaultConfig()
	config.Policy.Slot, config.Policy.Pause.Checkpoint = model.Duration(5*time.Second), model.Duration(10*time.Second)
	o := model.Observed{Phase: model.PhaseWaiting, Restarts: 1, NotBefore: nine.Add(2 * time.Minute)}
	m := NewMaker(Inputs{Config: &config, Fleet: &fleet.Fleet{Now: nine}, Facts: tracking.Facts{Pauses: tracking.Pauses{}}})
	assert.Equal(t, o.NotBefore, m.notBefore(&o), "someone else requeued it")
	m.Facts.Pauses.Add(o.ID, nine, "")
	assert.Zero(t, m.notBefore(&o))
	o.NotBefore = nine.Add(time.Hour)
	assert.Equal(t, o.NotBefore, m.notBefore(&o), "that is its owner's begin time")
}
