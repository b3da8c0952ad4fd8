package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func TestReadShowsNeitherRunTimesNorTheFuture(t *testing.T) {
	states := make([]model.State, 2)
	for i, runtime := range []string{"2h", "3h"} {
		l := newLab(t, 1)
		l.job("runs", 8, "0s", runtime, "4h")
		l.job("waits", 8, "0s", runtime, "4h")
		l.job("future", 1+i, runtime, "1h", "4h").Data = []string{"", "set"}[i]
		states[i] = l.until("1h").state()
	}
	assert.Equal(t, states[0], states[1])
}

func TestReadShowsAJobAsItsOwnerWroteIt(t *testing.T) {
	l := newLab(t, 2)
	job := l.job("job", 12, "0s", "1h", "4h")
	job.Deadline, job.Checkpoint, job.Data, job.GPUMemoryGB, job.MaxRacks, job.Rent = after("6h"), true, "set", 40, 1, true
	o := l.until("2h").seen("job")
	assert.Equal(t, map[string]string{
		"class": "batch", "deadline": "2026-03-03T15:00:00Z", "checkpoint": "USR1", "data": "set",
		"sites": "any", "rent": "yes", "gpu_memory": "40", "max_racks": "1",
	}, o.Tags)
	assert.Equal(t, []string{"home-r00n0", "home-r00n1"}, l.state().NodeSets[o.NodeSet])
	assert.Equal(t, after("1h"), o.Ended)
	assert.Len(t, o.Holds, 2)

	later, err := l.Read(t.Context(), after("61m"))
	require.NoError(t, err)
	assert.Empty(t, later.Jobs)
}

func BenchmarkRead(b *testing.B) {
	c, err := New(FiveSites(1, 1), Options{})
	require.NoError(b, err)
	c.Advance(scenarioEpoch.AddDate(0, 0, 3))
	for b.Loop() {
		_, err = c.Read(b.Context(), c.Now())
	}
	require.NoError(b, err)
}
