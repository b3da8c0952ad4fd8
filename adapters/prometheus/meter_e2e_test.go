//go:build e2e

package prometheus_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/prometheus"
	"dayahead/model"
	"dayahead/test/promlab"
)

func TestARealPrometheus(t *testing.T) {
	var gpus []promlab.GPU
	node := func(name string, first int, labels string, percents ...float64) {
		for i, percent := range percents {
			gpus = append(gpus, promlab.GPU{Node: name, Index: first + i, Percent: percent, MiB: 512 * percent, Labels: labels})
		}
	}
	node("whole.example.org", 0, "", 100, 50, 0, 0)
	node("gang1", 0, "", 80, 80)
	node("gang2", 0, "", 0, 1)
	node("part", 0, "", 0, 60, 0, 0)
	node("tagged", 0, `hpc_job="20"`, 90)
	node("tagged", 1, `hpc_job="23"`, 0)
	node("pods", 0, `namespace="ml",pod="train-0-x7k2p"`, 40)
	node("pods", 1, `namespace="ml",pod="train-big-0-a9c4d"`, 70)
	node("shared", 0, "", 100, 0)
	node("crowded", 0, "", 100, 0)
	node("broken", 0, "", 9223372036854775794)
	// In the middle of an upgrade of the exporter, a gang has a node with each set of names, and one node has both.
	node("old", 0, "", 100)
	node("both", 0, "", 50)
	gpus = append(gpus,
		promlab.GPU{Node: "new", Percent: 20, MiB: 60 << 10, Renamed: true}, promlab.GPU{Node: "both", Percent: 50, MiB: 25 << 10, Renamed: true})
	server := promlab.StartWithPassword(t, gpus)

	started := time.Now()
	state := &model.State{Blocks: []model.Block{{Nodes: []string{"crowded"}, GPUs: 1}}}
	job := func(id string, each int, nodes ...string) *model.Observed {
		state.Jobs = append(state.Jobs, running(id, started, each, nodes...))
		return &state.Jobs[len(state.Jobs)-1]
	}
	job("whole", 4, "whole")
	job("gang", 2, "gang1", "gang2")
	job("part", 2, "part")
	job("mixed", 1, "old", "new")
	job("both", 1, "both")
	job("20", 1, "tagged")
	job("21_2", 1, "tagged").Serial = "23"
	for _, name := range []string{"train", "train-big"} {
		o := job("ml/"+name, 1, "worker/pods")
		o.User, o.Name = "ml", name
	}
	unknown := []string{"one", "other", "crowded", "broken", "unscraped"}
	for i, node := range []string{"shared", "shared", "crowded", "broken", "unscraped"} {
		job(unknown[i], 1, node)
	}

	measure := func(o prometheus.Options) (map[string]*model.Use, error) {
		o.URL, o.IdleAfter = server, 10*time.Second
		o.User = cmp.Or(o.User, promlab.User)
		o.Password = func() (string, error) { return promlab.Password, nil }
		meter, err := prometheus.NewMeter(o)
		require.NoError(t, err)
		uses, err := meter.Measure(t.Context(), state, time.Now())
		byID := map[string]*model.Use{}
		for i, use := range uses {
			byID[state.Jobs[i].ID.ID], state.Jobs[i].Use = use, use
		}
		return byID, err
	}
	var uses map[string]*model.Use
	var err error
	for end := time.Now().Add(time.Minute); uses["whole"] == nil || uses["whole"].Idle == nil; time.Sleep(time.Second) {
		require.True(t, time.Now().Before(end), "no GPU is found idle: %v", err)
		uses, err = measure(prometheus.Options{Selector: `job="dcgm"`})
	}
	assert.GreaterOrEqual(t, time.Since(started), 10*time.Second, "a GPU is not idle before idle_after")
	require.ErrorContains(t, err, "no percentage")

	for id, want := range map[string]string{
		"whole": "38% of 50 GB, idle 2 []", "gang": "40% of 40 GB, idle 2 [gang2]", "part": "at most 30% of 30 GB, idle 1 []",
		"20": "90% of 45 GB", "21_2": "0% of 0 GB, idle 1 []", "ml/train": "40% of 20 GB", "ml/train-big": "70% of 35 GB",
		"mixed": "60% of 60 GB", "both": "50% of 25 GB",
	} {
		use := uses[id]
		require.NotNil(t, use, id)
		got := fmt.Sprintf("%.0f%% of %.0f GB", 100*use.Busy/use.Measured+0.01, *use.MemoryGB)
		if use.AtMost {
			got = "at most " + got
		}
		if use.Idle != nil {
			got += fmt.Sprint(", idle ", use.Idle.GPUs, " ", use.Idle.Nodes)
		}
		assert.Equal(t, want, got, id)
	}
	assert.LessOrEqual(t, uses["whole"].Measured, 4*time.Since(started).Hours(), "no step counts twice")
	assert.InDelta(t, uses["20"].Measured, uses["both"].Measured, 1e-9, "a GPU with both names counts once")
	for _, id := range unknown {
		assert.Nil(t, uses[id], id)
	}

	_, err = measure(prometheus.Options{Selector: `job="other"`})
	require.ErrorContains(t, err, "check that it scrapes the DCGM exporter")
	_, err = measure(prometheus.Options{User: "bob"})
	require.ErrorContains(t, err, "HTTP 401")
	_, err = measure(prometheus.Options{NodeLabel: "instance"})
	require.ErrorContains(t, err, "set node_label")
	_, err = measure(prometheus.Options{Selector: `job=~"("`})
	require.ErrorContains(t, err, "HTTP 400")
}
