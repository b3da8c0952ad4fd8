package web

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/planner"
	"dayahead/shadow"
)

func TestUsageKeepsRequestedAllocatedAndUsedApart(t *testing.T) {
	s := newSite(t, Config{}).step(0).step(time.Hour)
	usage := document[shadow.UsageReport](s, "", "GET /api/v1/usage")
	assert.Equal(t, []shadow.UsageSum{
		{Team: "speech", Runs: 1, Requested: 160, Allocated: 32, Measured: 32, Used: new(8.0), Idle: 1, PartlyRunning: 1},
		{Team: "vision", Runs: 1, Requested: 160, Allocated: 16},
	}, usage.Teams)
	require.Len(t, usage.Jobs, 1)
	assert.False(t, usage.Jobs[0].Allocated.Ended)
	first := document[shadow.UsageReport](s, "", "GET /api/v1/usage?show=all&limit=1")
	assert.Equal(t, []any{"steady", 1}, []any{first.Jobs[0].ID, first.More})

	usage = document[shadow.UsageReport](s.step(9*time.Hour), "", "GET /api/v1/usage?team=speech")
	require.Len(t, usage.Jobs, 1)
	assert.True(t, usage.Jobs[0].Allocated.Ended)
	assert.InDelta(t, 160, usage.Jobs[0].Allocated.GPUHours, 1)
	assert.Len(t, usage.Jobs[0].Findings, 2, "a finding outlasts its run")
}

func TestAMemberSeesOnlyTheirTeamsSharesAndUsage(t *testing.T) {
	s := newSite(t, withTokens(t), withBudgets).step(0).step(time.Hour)
	assert.Len(t, document[planner.Shares](s, viewer, "GET /api/v1/teams").Teams, 3)
	for _, path := range []string{"teams", "usage?show=all"} {
		body := s.ask(member, "GET /api/v1/"+path).body
		assert.Contains(t, body, "vision")
		assert.NotRegexp(t, "speech|steady|research", body)
	}
	assert.Zero(t, document[shadow.UsageReport](s, member, "GET /api/v1/usage?team=speech").Total)
}
