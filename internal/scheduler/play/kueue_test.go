package play_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestOnlyStrictFIFOLetsAJobBlockThoseBehindIt(t *testing.T) {
	for strict, want := range map[bool]times{false: {"small": 0, "gang": 3 * hour}, true: {"gang": hour, "small": 2 * hour}} {
		s := newSite(2).queue(model.Quota{Name: "q", StrictFIFO: strict}, 16)
		s.job("running", 8, hour, on("n0"), of("q", "")).job("gang", 16, hour, of("q", "")).job("small", 8, 3*hour, of("q", ""))
		assert.Equal(t, want, s.starts())
	}
}

func TestAQueueBorrowsWithinBothLimits(t *testing.T) {
	for name, limits := range map[string][2]*int{"borrowing": {new(8), nil}, "lending": {nil, new(8)}} {
		s := newSite(4).queue(model.Quota{Name: "q", Flavors: []model.FlavorQuota{{BorrowingLimit: limits[0]}}}, 8)
		s.queue(model.Quota{Name: "idle", Flavors: []model.FlavorQuota{{LendingLimit: limits[1]}}}, 24)
		s.job("1", 8, hour, of("q", "")).job("2", 8, hour, of("q", "")).job("3", 8, hour, of("q", ""))
		assert.Equal(t, times{"1": 0, "2": 0, "3": hour}, s.starts(), name)
		assert.Contains(t, s.reason(), "it needs 8 GPUs, and ClusterQueue q can admit 0 more: it uses 16 of flavor f, with a quota of 8")
	}
}

func TestAJobWithinItsQuotaGoesBeforeOneThatBorrows(t *testing.T) {
	s := newSite(1).queue(model.Quota{Name: "owner"}, 8).queue(model.Quota{Name: "guest"}, 0)
	s.job("guest", 8, hour, of("guest", ""), priority(9)).job("owner", 8, hour, of("owner", ""))
	assert.Equal(t, times{"owner": 0, "guest": hour}, s.starts())
}

func TestFairSharingAtAdmissionGoesByUsageBeforePriority(t *testing.T) {
	s := newSite(1).queue(model.Quota{Name: "q", ByUsage: true}, 8)
	s.Scheduling.LocalQueues = map[string]model.LocalQueue{"heavy": {Weight: 1, Usage: 3}, "light": {Weight: 1}}
	s.job("h1", 8, hour, of("q", "heavy"), priority(9)).job("l1", 8, hour, of("q", "light")).job("l2", 8, hour, of("q", "light"))
	assert.Equal(t, times{"l1": 0, "h1": hour, "l2": 2 * hour}, s.starts(), "after an hour the light queue has used more")
}

func TestAQueueReclaimsNoMoreThanItLent(t *testing.T) {
	s := newSite(3).queue(model.Quota{Name: "owner", Reclaim: "Any"}, 16).queue(model.Quota{Name: "guest"}, 8)
	s.job("kept", 8, 9*hour, on("n0"), of("guest", ""), priority(3)).job("g2", 8, 9*hour, on("n1"), of("guest", ""), priority(2))
	s.job("g1", 8, 9*hour, on("n2"), of("guest", ""), priority(1))
	s.job("1", 8, hour, of("owner", "")).job("2", 8, hour, of("owner", "")).job("3", 8, hour, of("owner", ""))
	starts, preempted := s.play()
	assert.Equal(t, times{"1": 0, "2": 0, "3": hour}, starts)
	assert.Equal(t, times{"g1": 0, "g2": 0}, preempted)
}

func TestWithinAQueueOnlyALowerPriorityIsPreempted(t *testing.T) {
	s := newSite(2).queue(model.Quota{Name: "q", Within: "LowerPriority"}, 16)
	s.job("equal", 8, 2*hour, on("n0"), of("q", ""), priority(5)).job("low", 4, 9*hour, on("n1"), of("q", ""))
	s.job("gang", 16, hour, of("q", ""), priority(5))
	starts, preempted := s.play()
	assert.Equal(t, times{"gang": 2 * hour}, starts)
	assert.Equal(t, times{"low": 2 * hour}, preempted, "no job is preempted in vain")
}

func TestAJobThatWaitsForItsVictimsBlocksItsQueue(t *testing.T) {
	s := newSite(2).queue(model.Quota{Name: "q", Within: "LowerPriority"}, 16)
	s.job("low", 8, hour, on("n0"), of("q", "")).job("small", 8, hour, of("q", "")).job("gang", 16, hour, of("q", ""), priority(5))
	assert.Equal(t, times{"gang": 0, "small": hour}, s.starts())
	assert.Equal(t, "Kueue should admit it once it has preempted 1 running job for it", s.reason())
}

func TestAnEvictedJobQueuesAgain(t *testing.T) {
	s := newSite(1).queue(model.Quota{Name: "q"}, 8)
	s.job("evicted", 8, hour, on("n0"), of("q", ""), func(o *model.Observed) { o.Phase = model.PhaseStopping }).job("next", 8, hour, of("q", ""))
	assert.Equal(t, times{"next": hour}, s.starts())
}

func TestUnderFairSharingTheHeaviestUserIsPreemptedFirst(t *testing.T) {
	s := newSite(2).queue(model.Quota{Name: "q", ByUsage: true, Within: "LowerPriority"}, 16)
	s.Scheduling.LocalQueues = map[string]model.LocalQueue{"heavy": {Weight: 1, Usage: 9}, "light": {Weight: 1, Usage: 1}, "new": {Weight: 1}}
	s.job("light", 8, 9*hour, on("n0"), of("q", "light")).job("heavy", 8, 9*hour, on("n1"), of("q", "heavy"))
	s.job("urgent", 8, hour, of("q", "new"), priority(5))
	_, preempted := s.play()
	assert.Equal(t, times{"heavy": 0}, preempted)
}
