package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestAWaitingJobSpillsOverToASiteWithRoom(t *testing.T) {
	l := newLab(t, 1)
	l.options.SpillOver = true
	l.job("holder", 8, "0s", "9h", "9h")
	l.job("mover", 8, "0s", "2h", "2h").Data = "set"
	l.job("stayer", 8, "0s", "2h", "2h").AnySite = false
	l.ran("mover", "away 30m31s-1h30m31s done")
	l.ran("stayer", "home 9h-11h done")
}

func TestFairShareLetsALightUserPass(t *testing.T) {
	l := newLab(t, 1)
	l.Scheduler.FairShareWeight = 1000
	l.job("first", 8, "0s", "2h", "2h").User = "heavy"
	l.job("second", 8, "1m", "1h", "1h").User = "heavy"
	l.job("other", 8, "2m", "1h", "1h").User = "light"
	l.ran("other", "home 2h-3h done")
	l.ran("second", "home 3h-4h done")
}

func TestAQOSThatWasPreemptedIsPreemptible(t *testing.T) {
	l := newLab(t, 1)
	scavenger := l.job("scavenger", 8, "0s", "3h", "3h")
	scavenger.QOS, scavenger.Preempted = "low", true
	l.job("normal", 8, "1h", "1h", "1h").QOS = "normal"
	l.findPreemptibleQOS()

	state := l.until("30m").state()
	assert.Equal(t, []string{"scavenger"}, state.Preemption.Victims[victimsName])
	assert.NotContains(t, state.Can, model.ActionReservation)
	l.ran("normal", "home 1h-2h done")
	l.ran("scavenger", "home 0s-1h lost", "home 2h-5h done")
	assert.Contains(t, l.Notes[0], "jobs of the QOS low were preempted")
}
