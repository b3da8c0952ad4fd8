package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestSchedulingHasTheTreeOfQuotasAndThePolicies(t *testing.T) {
	f, _ := newCluster(t).flavor("h100", "type: h100", 4, "").cohort("site", quotas("h100 8")).
		with("a", "site", "h100 16, borrowingLimit: 0", "queueingStrategy: StrictFIFO, "+withinLow).
		with("b", "site", "h100 8, lendingLimit: 4", "preemption: {reclaimWithinCohort: Any, borrowWithinCohort: {policy: LowerPriority}}").read()
	s := f.State.Scheduling
	cohort := s.Quotas[len(s.Quotas)-1].Name
	assert.Contains(t, cohort, "site")
	assert.Equal(t, []model.Quota{
		{Name: "a", Parent: cohort, Flavors: []model.FlavorQuota{{Name: "h100", Nominal: 16, BorrowingLimit: new(0)}}, StrictFIFO: true, Within: "LowerPriority"},
		{Name: "b", Parent: cohort, Flavors: []model.FlavorQuota{{Name: "h100", Nominal: 8, LendingLimit: new(4)}}, Reclaim: "Any", Borrow: "LowerPriority"},
		{Name: cohort, Flavors: []model.FlavorQuota{{Name: "h100", Nominal: 8}}},
	}, s.Quotas)
	assert.Equal(t, map[string][]string{"h100": {f.State.Sites[0].Pools[0].Name}}, s.Flavors)
	assert.Empty(t, s.LocalQueues)
}

func TestSchedulingHasTheUsageOfLocalQueuesUnderFairSharing(t *testing.T) {
	c := newCluster(t).flavor("h100", "type: h100", 4, "").with("fair", "", "h100 16", byUsage).queue("plain", "", "h100 16").job("fair/1", pods(1, 8, ""))
	add(c, &c.LocalQueues, `{metadata: {name: busy, namespace: team}, spec: {clusterQueue: fair, fairSharing: {weight: 500m}},
  status: {fairSharing: {admissionFairSharingStatus: {consumedResources: {nvidia.com/gpu: 2500m, cpu: 90}}}}}`)
	f, jobs := c.read()
	assert.Equal(t, map[string]model.LocalQueue{"fair/q": {Weight: 1}, "team/busy": {Weight: 0.5, Usage: 2.5}}, f.State.Scheduling.LocalQueues)
	assert.Equal(t, "fair/q", jobs["fair/1"].LocalQueue)
	assert.True(t, f.State.Scheduling.Quotas[0].ByUsage)
}
