package sim

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func TestTheLimitsOfAReplay(t *testing.T) {
	replay := func(gpus, lastYear int) error {
		job := func(id string, year int) model.Record {
			return model.Record{ID: id, Submitted: time.Date(year, 3, 3, 0, 0, 0, 0, time.UTC), GPUs: 1, Runtime: time.Hour}
		}
		s, err := OnGPUs([]model.Record{job("a", 2026), job("b", lastYear)}, gpus)
		if err == nil {
			_, err = New(s, Options{})
		}
		return err
	}
	assert.NoError(t, replay(1<<20, 2126))
	assert.ErrorContains(t, replay(1<<20+1, 2026), "give 1 to 1048576")
	assert.ErrorContains(t, replay(8, 2127), "from 2026-03-03 to 2127-03-03, which is more than 100 years")
}

// mixedFleet has two fast nodes and a slow one, of 8 GPUs each. The partition "lab" has only the second fast node.
func mixedFleet() model.Snapshot {
	return model.Snapshot{
		Now: scenarioEpoch, Policy: basePolicy(),
		GPUTypes: map[string]model.GPUType{"NVIDIA_H100": {Speed: 2}, "v100": {Speed: 0.5}, "b200": {Speed: 3}},
		Sites: []model.Site{{
			Name: "site", Copy: model.Copy{GBPerHour: 1}, Pools: []model.Pool{newPool("fast", "NVIDIA_H100", 2), newPool("slow", "v100", 1)},
			Queues: map[string][]string{"lab": {"fast-r00n1"}},
		}},
	}
}

// realJob held a whole node for an hour, from so many hours after the epoch.
func realJob(id, partition, gpuType string, started int) model.Record {
	return model.Record{
		ID: id, Submitted: scenarioEpoch, Started: scenarioEpoch.Add(time.Duration(started) * time.Hour), GPUs: 8, Runtime: time.Hour,
		Partition: partition, GPUType: gpuType,
	}
}

func TestARealJobRunsWhereAndAsLongAsItDid(t *testing.T) {
	s, err := OnFleet([]model.Record{
		realJob("a", "lab", "", 0), realJob("b", "lab", "h100", 1), realJob("c", "", "V100", 0), realJob("d", "gone", "k80", 0),
	}, mixedFleet())
	require.NoError(t, err)
	c, err := New(s, Options{})
	require.NoError(t, err)
	c.Advance(scenarioEpoch.Add(3 * time.Hour))
	runs := map[string]string{}
	for _, run := range c.Log().Runs {
		runs[c.Log().Jobs[run.Job].ID] = fmt.Sprint(run.Nodes, run.End.Sub(scenarioEpoch).Round(time.Hour).Hours())
	}
	assert.Equal(t, map[string]string{"a": "[fast-r00n1] 1", "b": "[fast-r00n1] 2", "c": "[slow-r00n0] 1", "d": "[fast-r00n0] 1"}, runs)
	assert.InDelta(t, 2, s.GPUTypes["b200"].Speed, 1e-9, "against the own GPUs' mean of 1.5")
	assert.Regexp(t, "lack the partitions gone.*GPU types k80.*2 of the jobs name none", fmt.Sprint(s.Notes))
}

func TestANodeThatIsDownStaysIfTheHistoryNeededIt(t *testing.T) {
	fleet := mixedFleet()
	fleet.Blocks = []model.Block{{Nodes: []string{"fast-r00n1"}, From: fleet.Now, Until: fleet.Now.AddDate(1, 0, 0)}}
	fastNodes := func(second model.Record) int {
		s, err := OnFleet([]model.Record{realJob("a", "", "h100", 0), second}, fleet)
		require.NoError(t, err)
		return s.Sites[0].Pools[0].Size()
	}
	gang := realJob("b", "", "h100", 1)
	gang.Nodes = 2
	assert.Equal(t, 1, fastNodes(realJob("b", "", "h100", 1)), "one after the other")
	assert.Equal(t, 2, fastNodes(realJob("b", "", "h100", 0)), "side by side")
	assert.Equal(t, 2, fastNodes(realJob("b", "lab", "", 1)), "its partition has no other")
	assert.Equal(t, 2, fastNodes(gang), "on two nodes")
}
