package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

const savedNodes = `{"nodes": [{"name": "n1", "state": ["IDLE"], "gres": "gpu:h100:8", "cpus": 64, "real_memory": 512000, "partitions": ["gpu"]}]}`

func TestSavedOutputNeedsNoConfigurationAndFeedsPlan(t *testing.T) {
	u := newUser(t).write("nodes.json", savedNodes)
	u.stdin = u.succeeds("snapshot --slurm-nodes nodes.json --now 2026-03-03T10:02+01:00")
	assert.Contains(t, u.succeeds("plan - --iterations 1"), "from 2026-03-03 09:00 UTC\n0 jobs (0 running, 0 waiting); 8 own GPUs")

	u.stdin = savedNodes
	assert.Contains(t, u.succeeds("snapshot --slurm-nodes - --now 1772528400 --json=false"), "Snapshot at 2026-03-03 09:00 UTC")
}

func TestSavedOutputTakesAConfigurationThatIsThere(t *testing.T) {
	u := newUser(t).write("nodes.json", savedNodes).write("dayahead.yaml", "policy: {horizon: 48h}\n")
	s, err := model.ReadSnapshot(strings.NewReader(u.succeeds("snapshot --slurm-nodes nodes.json")))
	require.NoError(t, err)
	assert.Equal(t, model.Duration(48*time.Hour), s.Policy.Horizon)

	u.fails("snapshot --slurm-nodes nodes.json --config other.yaml", "other.yaml")
	u.write("nodes.json", savedNodes[:40]).fails("snapshot --slurm-nodes nodes.json", "nodes.json", "cut off")
}
