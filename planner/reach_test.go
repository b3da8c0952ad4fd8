package planner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestAJobStaysInItsClusterUnlessItOptsIn(t *testing.T) {
	a := newLab("a").pool("n", "a100", 2).pool("private", "a100", 2).
		job("1").job("2", in("n")).job("3", in("n"), tags("sites=any")).job("4", in("n"), tags("sites=c+nowhere")).
		job("5", in("n"), tags("sites=any"), func(o *model.Observed) { o.GPUTypes = []string{"a100"} })
	s := snapshotOf(t, DefaultConfig(), a, newLab("b").pool("n", "nvidia_a100_80gb", 2).job("1"), newLab("c").pool("n", "h100", 2))

	assert.Equal(t, []string{"a/n", "a/private"}, s.pools("a/1"))
	assert.Equal(t, []string{"b/n"}, s.pools("b/1"))
	assert.Equal(t, []string{"a/n0", "a/n1"}, s.NodeSets[s.job("a/2").NodeSet])
	assert.Equal(t, []string{"a/n", "b/n", "c/n"}, s.pools("a/3"))
	assert.Equal(t, []string{"a/n", "c/n"}, s.pools("a/4"))
	assert.Equal(t, []string{"a/n", "b/n"}, s.pools("a/5"))
	assert.Equal(t, `job a/4: sites names "nowhere", but there is no such site`, s.warnings)
}

func TestSitesWithinOneCluster(t *testing.T) {
	l := newLab("c").poolAt("fra", "f", "a100", 1).poolAt("ams", "a", "a100", 1).poolAt("osl", "o", "a100", 1).poolAt("cloud", "r", "a100", 1).
		job("home", in("f")).job("list", in("f"), tags("sites=osl")).job("any", in("f"), tags("sites=any")).job("rent", in("f"), tags("rent,deadline=6h"))
	l.Sites[3].Pools[0].Rent = &model.Rent{PerGPUHour: 3}
	s := snapshotOf(t, DefaultConfig(), l)

	for id, pools := range map[string][]string{"home": {"f"}, "list": {"f", "o"}, "any": {"f", "a", "o"}, "rent": {"f", "r"}} {
		assert.Equal(t, pools, s.pools(id), id)
	}
}

func TestRent(t *testing.T) {
	l := newLab("c").pool("own", "a100", 1).pool("priced", "a100", 1).pool("spot", "a100", 1).pool("unpriced", "a100", 1).
		job("plain").job("tagged", tags("rent=yes")).job("checkpoints", tags("rent,checkpoint=USR1")).
		job("by rule", func(o *model.Observed) { o.Account = "rich" }).job("experiment", tags("rent,class=experiment")).
		job("sent", in("priced"), tags("class=experiment")).job("sent unpriced", in("unpriced")).
		job("either", func(o *model.Observed) { o.Queues = []string{"own", "priced"} })
	l.Cloud, l.Queues["burst"] = []string{"priced", "spot", "unpriced"}, l.Queues["spot"]
	config := DefaultConfig()
	config.Cloud = map[string]model.Rent{"priced": {PerGPUHour: 3}, "burst": {PerGPUHour: 1, Spot: true}, "typo": {PerGPUHour: 1}}
	config.Policy.RentFor = model.RentForAnything
	config.Rules = []Rule{{Accounts: []string{"rich"}, Tags: map[string]string{"rent": "yes"}}}
	s := snapshotOf(t, config, l)

	for id, pools := range map[string][]string{
		"plain": {"own"}, "tagged": {"own", "priced"}, "checkpoints": {"own", "priced", "spot"}, "by rule": {"own", "priced"},
		"experiment": {"own"}, "sent": {"priced"}, "sent unpriced": {"unpriced"}, "either": {"own", "priced"},
	} {
		assert.Equal(t, pools, s.pools(id), id)
	}
	for _, warning := range []string{"cloud pool unpriced has no price", "class experiment may not rent", `"typo"`} {
		assert.Contains(t, s.warnings, warning)
	}
	assert.NotContains(t, s.warnings, "burst")

	config.Policy.RentFor = DefaultConfig().Policy.RentFor
	s = snapshotOf(t, config, l.job("due", tags("rent,deadline=6h")).job("sent to spot", in("spot")))
	for id, pools := range map[string][]string{"tagged": {"own"}, "due": {"own", "priced"}, "sent": {"priced"}, "sent to spot": {"spot"}} {
		assert.Equal(t, pools, s.pools(id), id)
	}
}

func TestRacksBindOnlyOnRequest(t *testing.T) {
	s := snapshotOf(t, DefaultConfig(), newLab("c").pool("n", "a100", 8).job("free", gang(4)).
		job("tag", gang(4), tags("max_racks=3")).job("fewest", gang(4), tags("max_racks=min")).
		job("switches", gang(4), tags("max_racks=3"), func(o *model.Observed) { o.MaxRacks = 2 }).job("impossible", gang(4), tags("max_racks=1")))
	for id, racks := range map[string]int{"free": 4, "tag": 3, "fewest": 0, "switches": 2, "impossible": 4} {
		assert.Equal(t, racks, s.job(id).MaxRacks, id)
	}
	assert.Contains(t, s.warnings, "job impossible: its gpu_memory and max_racks tags are ignored")
}

func TestAnInvalidClusterIsLeftOut(t *testing.T) {
	s := snapshotOf(t, DefaultConfig(), newLab("a").pool("n", "a100", 1).job("1"), newLab("b").pool("n", "a100", 1).pool("n", "a100", 1).job("1"))
	assert.Len(t, s.Jobs, 1)
	assert.Contains(t, s.reason("b"), "duplicate")
}
