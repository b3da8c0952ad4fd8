package config

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/planner"
)

func TestAClustersModeCapsItsActions(t *testing.T) {
	c := mustLoad(t, `mode: advisor
clusters:
  - {name: plain}
  - {name: watched, mode: shadow}
  - {name: mixed, mode: autonomous, actions: {autonomous: [priority], advisor: [pause]}}
  - {name: none, actions: {autonomous: []}}
`)
	described := func() (modes []string) {
		for i := range c.Clusters {
			modes = append(modes, c.DescribeMode(&c.Clusters[i]))
		}
		return modes
	}
	assert.Equal(t, []string{"advisor", "shadow", "autonomous for priority; advisor for pause", "shadow"}, described())
	c.Override(planner.Advisor)
	assert.Equal(t, []string{"advisor", "advisor", "advisor for priority, pause", "shadow"}, described())
	c.Override(planner.Shadow)
	assert.Equal(t, []string{"shadow", "shadow", "shadow", "shadow"}, described())
}

func TestSteeringNeedsALastingStoreAndTimeToPutOffTheSwitch(t *testing.T) {
	for text, want := range map[string]string{`store: ":memory:"`: "outlives the process", "tick: 20m": "it must be at least 40m24s"} {
		c := mustLoad(t, text)
		assert.ErrorContains(t, c.CheckSteering(), want)
	}
}
