package fleet

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

func TestAJobThatKueueCanAdmitInPartsIsARival(t *testing.T) {
	for reason, sets := range map[string][]string{
		"minCount":        {setWith(pods(4, 8, ""), "minCount: 1")},
		"several flavors": {pods(1, 8, ""), pods(1, 4, "")},
	} {
		c := h100s(t, 1).flavor("a100", "type: a100", 1, "").queue("a", "", "h100 8", "a100 8").job("a/high", sets...).priority(9)
		f, jobs := c.job("a/low", pods(1, 8, "")).read()
		assert.Contains(t, jobs["a/high"].LeftAlone, reason)
		assert.True(t, jobs["a/high"].Competes, reason)
		_, err := f.MayReserveNodes(c.last(), []string{"h1000"}, c.Workloads)
		assert.ErrorContains(t, err, "job a/high has a higher priority", reason)
	}
	_, jobs := h100s(t, 1).queue("a", "", "h100 8").job("a/sets", pods(1, 8, ""), pods(1, 4, "")).
		job("a/least", setWith(pods(4, 8, ""), "minCount: 2")).read()
	for _, job := range jobs {
		assert.Contains(t, job.LeftAlone, "even with borrowing")
		assert.False(t, job.Competes)
	}
}

func TestAJobThatFitsNoNodeStillCompetesForQuota(t *testing.T) {
	c := h100s(t, 1).queue("a", "", "h100 8").job("a/j", pods(1, 1, "cpu: 65"))
	f, _ := c.read()
	assert.True(t, f.Fit(c.last()).CompetesFor(f.home.flavors["h100"], nil))
}

func TestAPausedJobIsLastOfItsPriority(t *testing.T) {
	c := h100s(t, 1).queue("a", "", "h100 8").job("a/paused", pods(1, 8, "")).aged(60)
	c.last().Status.Conditions = []meta.Condition{
		{Type: object.Evicted, Status: "True", Reason: "AdmissionCheck", LastTransitionTime: meta.NewTime(time.Now())},
	}
	f, _ := c.job("a/newer", pods(1, 8, "")).aged(5).read()
	assert.Equal(t, "a/newer", f.State.Jobs[0].ID.ID)
}

func TestVariantsOfAJobCountOnce(t *testing.T) {
	c := h100s(t, 4).with("a", "", "h100 16", "concurrentAdmissionPolicy: {migration: {mode: TryPreferredFlavors}}").
		running("a/parent", "h100", 1).trainer().running("a/variant", "h100", 1)
	c.last().OwnerReferences = []object.OwnerReference{{Kind: "Workload", Name: "parent", UID: "a/parent", Controller: new(true)}}
	f, jobs := c.read()
	require.Len(t, jobs, 1)
	assert.Equal(t, all, cannotOf(jobs["a/parent"]))
	assert.Equal(t, 8, f.Usage(c.Workloads, func(*object.Workload) bool { return true }).Of(f.home.flavors["h100"]))
	assert.Contains(t, f.leverCheckup(model.ActionPause).Detail, "concurrent admission")
}

func TestEffectiveQuotasReplaceTheSpecs(t *testing.T) {
	c := h100s(t, 8).local("a", "q").job("a/j", pods(1, 8, ""))
	add(c, &c.Queues, "{metadata: {name: a}, spec: {namespaceSelector: {}, cohortName: rent, %s}, status: {effectiveQuotas: {%s}}}", quotas("h100 1"), quotas("h100 16"))
	add(c, &c.Cohorts, "{metadata: {name: rent}, spec: {%s}, status: {effectiveQuotas: {%s}}}", quotas("h100 0"), quotas("h100 8"))
	f, _ := c.read()
	assert.Contains(t, f.State.Limits, model.Limit{Name: "ClusterQueue a, h100", GPUs: 24})
	assert.Empty(t, f.State.Cloud)
	assert.Contains(t, f.State.Warnings[0], "rents nothing")
}

func TestWhatThePlanDoesNotFollowIsWarnedOf(t *testing.T) {
	withSpec := func(keys string) string {
		return strings.Replace(pods(2, 1, ""), "spec: {", fmt.Sprintf("spec: {%s, ", keys), 1)
	}
	plain := func() *cluster { return h100s(t, 1).queue("a", "", "h100 8") }
	boosted := plain().job("a/j", pods(1, 1, ""))
	boosted.last().Annotations = map[string]string{priorityBoostKey: "5"}
	for warning, c := range map[string]*cluster{
		"orders its LocalQueues by usage": h100s(t, 1).with("a", "", "h100 8", byUsage).local("a", "second"),
		priorityBoostKey:                  boosted,
		"may start with fewer pods":       plain().job("a/j", setWith(pods(2, 1, ""), "minCount: 1")),
		"anti-affinity":                   plain().job("a/j", withSpec("affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{}]}}")),
		"spread constraint":               plain().job("a/j", withSpec("topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}]")),
	} {
		f, _ := c.read()
		require.Len(t, f.State.Warnings, 1, warning)
		assert.Contains(t, f.State.Warnings[0], warning)
	}
}
