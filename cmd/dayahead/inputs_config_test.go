package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

// userWithDaysInConfig has one node, and a configuration with a horizon of "2d".
func userWithDaysInConfig(t *testing.T) *user {
	u := newUser(t)
	for _, name := range []string{"dayahead.yaml", "nodes.json"} {
		u.write(name, contentOf(t, "testdata/inputs/days-in-config/"+name))
	}
	return u
}

const snapshotOfNodes = "snapshot --now 2026-03-03T09:00:00Z --zone UTC --slurm-nodes nodes.json"

func TestTheConfigurationAndFlagsTakeDays(t *testing.T) {
	u := userWithDaysInConfig(t)
	u.stdin = u.succeeds(snapshotOfNodes)
	s, err := model.ReadSnapshot(strings.NewReader(u.stdin))
	require.NoError(t, err)
	assert.Equal(t, model.Duration(48*time.Hour), s.Policy.Horizon)

	u.succeeds("plan - --time 0d1s")
	assert.Contains(t, u.run("plan - --time 1day").stderr, "write 30s, 90m, 36h or 2d")
}

func TestABlockForEveryMinuteOfAYearIsRefused(t *testing.T) {
	u := userWithDaysInConfig(t).write("dayahead.yaml",
		"policy: {horizon: 365d, slot: 1h}\nblocks: [{nodes: [g1], schedule: '* * * * *', duration: 30s}]\n")
	refused := u.run(snapshotOfNodes)
	assert.NotZero(t, refused.status)
	assert.Contains(t, refused.stderr, "blocks[0]: the configured blocks begin more than 25000 times")
}
