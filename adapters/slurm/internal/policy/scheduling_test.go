package policy

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestSchedulingHasTheWeightsAndTheTimes(t *testing.T) {
	p := site(t, `PriorityWeightAge = 2000
PriorityWeightFairShare = 10000
PriorityMaxAge = 7-00:00:00
PriorityDecayHalfLife = 02:00:00
PriorityCalcPeriod = 00:05:00
SchedulerParameters = bf_continue,bf_window_linear=60,bf_interval=10,bf_max_job_test=50,bf_window=2880
`, func(in *Input) { in.QOS[1].UsageFactor, in.QOS[2].UsageFactor = new(1.0), new(0.0) })
	assert.Equal(t, model.Scheduling{
		AgeWeight: 2000, MaxAge: 7 * 24 * time.Hour, FairShareWeight: 10000, UsageHalfLife: 2 * time.Hour, PriorityPeriod: 5 * time.Minute,
		UsageFactors:     map[string]float64{"scav": 0},
		BackfillInterval: 10 * time.Second, BackfillDepth: 50, BackfillWindow: 48 * time.Hour,
	}, p.Scheduling())
}

func TestBackfillIsOnUnlessASettingTurnsItOff(t *testing.T) {
	assert.Equal(t, model.Scheduling{BackfillWindow: 24 * time.Hour}, site(t, "SchedulerType = sched/backfill").Scheduling())
	assert.True(t, site(t, "SchedulerType = sched/builtin").Scheduling().NoBackfill)
	assert.True(t, site(t, "SchedulerParameters = bf_interval=-1").Scheduling().NoBackfill)
}

func TestSchedulingNamesWhoIsPreempted(t *testing.T) {
	scav := []model.Preemptee{{Name: "scav", By: []string{"high", "normal"}, Cancels: true}}
	assert.Equal(t, scav, site(t, qosPreempts).Scheduling().Preemptees)
	assert.Empty(t, site(t, qosPreempts, qosMode(2, "SUSPEND")).Scheduling().Preemptees, "a suspended job keeps its GPUs")

	byTier := site(t, tierPreempts).Scheduling()
	assert.True(t, byTier.PreemptsByQueue)
	assert.Equal(t, []model.Preemptee{{Name: "spare", By: []string{"gpu"}}}, byTier.Preemptees)

	withoutSettings := site(t, "", func(in *Input) { in.Settings = nil })
	assert.Equal(t, model.Scheduling{Preemptees: scav}, withoutSettings.Scheduling())
}
