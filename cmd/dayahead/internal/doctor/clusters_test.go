package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/planner"
)

func TestDoctorWarnsWhereAnyoneMayClaimADeadline(t *testing.T) {
	yes, no := new(true), new(false)
	for name, c := range map[string]struct {
		rules []planner.Rule
		warns bool
	}{
		"no rules":                 {nil, true},
		"rules on other things":    {[]planner.Rule{{MayRent: no}}, true},
		"nobody":                   {[]planner.Rule{{MayDeadline: no}}, false},
		"only some":                {[]planner.Rule{{MayDeadline: no}, {Accounts: []string{"prod-*"}, MayDeadline: yes}}, false},
		"all after all":            {[]planner.Rule{{MayDeadline: no}, {Accounts: []string{"*"}, MayDeadline: yes}}, true},
		"a rule for other cluster": {[]planner.Rule{{Clusters: []string{"west"}, MayDeadline: no}}, true},
	} {
		assert.Equal(t, c.warns, checkDeadlineRules(c.rules, "east") != nil, name)
	}
}
