package slurm_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
)

// The output in testdata/26.05 is of the lab, with a partition for each kind of topology. Job 26 runs with
// --exclusive=topo, and 27 in a partition with Exclusive=TOPO. Job 28 waits with --segment=2, 29 with --exclusive, and
// 30 with neither. Each of the last two asks for one GPU.
const topologyOf2605 = "testdata/26.05/topoconf.yaml"

// assertQueueOf2605 checks the state of that lab. Without showsExclusive it must warn instead of knowing job 29.
func assertQueueOf2605(t *testing.T, state model.State, showsExclusive bool) {
	t.Helper()
	r := reading{t: t, State: state}
	assert.True(t, r.job("26").RackRules["8xh100"].WholeRacks)
	assert.True(t, r.job("27").RackRules["8xa100"].WholeRacks)
	assert.Empty(t, r.Blocks, "those two jobs explain the nodes that are BLOCKED")
	assert.Equal(t, 2, r.job("28").RackRules["8xa100"].Segment)
	assert.Equal(t, showsExclusive, r.job("29").GPUsPerNode == 8)
	assert.Equal(t, showsExclusive, !strings.Contains(strings.Join(r.Warnings, "\n"), "does not show --exclusive"))
	assert.Equal(t, 1, r.job("30").GPUsPerNode)
}

func TestSavedOutputOf2605(t *testing.T) {
	saved := captured("26.05")
	saved.Topology = topologyOf2605
	assertQueueOf2605(t, read(t, saved).State, false)

	saved.Jobs = "testdata/26.05/jobs-v0.0.44.json.gz"
	assertQueueOf2605(t, read(t, saved).State, true)
}

func TestTasksPerGPUAs2605ShowsThem(t *testing.T) {
	// sbatch -n 16 --gres=gpu:8 --ntasks-per-gpu=1
	shown := with{"node_count": 2, "max_nodes": 8, "tasks": 8, "tres_req_str": "cpu=16,node=1,gres/gpu=8"}
	assert.Equal(t, [2]int{2, 8}, newCluster(t, "n1", "n2").waiting("gpu:8", shown).read().gang("1"))
}

func TestTheNewestAPIIsAskedThatTellsWhatIsNeeded(t *testing.T) {
	type release struct {
		name string
		apis []string
	}
	var installed atomic.Pointer[release]
	var askedForNodes atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := strings.Split(r.URL.Path, "/") // "", the service, the version and the kind
		api, kind := path[2], path[3]
		switch {
		case path[1] != "slurm" || !slices.Contains(installed.Load().apis, api):
			http.NotFound(w, r)
			return
		case kind == "ping":
			fmt.Fprintf(w, `{"pings": [], "meta": {"slurm": {"release": %q}}}`, installed.Load().name)
			return
		case kind == "nodes":
			askedForNodes.Store(api)
		case kind == "jobs" && api == "v0.0.44":
			kind = "jobs-v0.0.44"
		}
		fmt.Fprint(w, unzipped(t, "testdata/26.05/"+kind+".json.gz"))
	}))
	t.Cleanup(server.Close)
	reader, err := slurm.NewReader(slurm.Options{URL: server.URL, Token: func() (string, error) { return token, nil }, TopologyFile: topologyOf2605})
	require.NoError(t, err)
	readAt := func(r release) model.State {
		installed.Store(&r)
		state, err := reader.Read(t.Context(), time.Time{})
		require.NoError(t, err)
		assert.Equal(t, r.apis[len(r.apis)-1], askedForNodes.Load())
		return state
	}
	readAt(release{"24.11.5", []string{"v0.0.40", "v0.0.41", "v0.0.42"}})
	assertQueueOf2605(t, readAt(release{"26.05.5", []string{"v0.0.42", "v0.0.43", "v0.0.44", "v0.0.45"}}), true)
	assertQueueOf2605(t, readAt(release{"26.05.5", []string{"v0.0.45"}}), false)
	assert.Contains(t, checkNamed(t, reader.Check(t.Context()), "version").Detail, "does not show --exclusive")
}

func checkNamed(t *testing.T, checks []model.Checkup, name string) model.Checkup {
	t.Helper()
	i := slices.IndexFunc(checks, func(c model.Checkup) bool { return c.Name == name })
	require.GreaterOrEqual(t, i, 0, "no check %q in %+v", name, checks)
	return checks[i]
}

// toolsOf2605 returns a reader whose tools replay testdata/26.05, with further lines of "scontrol show config".
func toolsOf2605(t *testing.T, settings string) *slurm.Reader {
	testdata, err := filepath.Abs("testdata/26.05")
	require.NoError(t, err)
	script := fmt.Sprintf(`#!/bin/sh
cd '%s'
case "$*" in
--version) echo slurm 26.05.5 ;;
"show config") printf '%%s\n' ClusterName=site1 SLURM_VERSION=26.05.5 %s ;;
"show topology") printf '%%s\n' 'SwitchName=rack1 Nodes=r1n[1-4]' 'SwitchName=rack2 Nodes=r2n[1-4]' ;;
"show topology nvl") printf 'BlockName=b%%s BlockSize=2\n' '1 Nodes=r1n[1-2]' '2 Nodes=r1n[3-4]' '3 Nodes=r2n[1-2]' '4 Nodes=r2n[3-4]' ;;
*"show nodes"|*"show partitions"|*"show reservations") for kind; do :; done; gzip -dc "$kind.json.gz" ;;
*--json=v0.0.44*) gzip -dc jobs-v0.0.44.json.gz ;;
*--json*) gzip -dc jobs.json.gz ;;
esac
`, testdata, settings)
	dir := t.TempDir()
	for _, tool := range []string{"scontrol", "squeue", "sprio", "scancel", "sbatch"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, tool), []byte(script), 0o700)) //nolint:gosec // It is to be run.
	}
	reader, err := slurm.NewReader(slurm.Options{BinDir: dir})
	require.NoError(t, err)
	return reader
}

func TestTheToolsOf2605(t *testing.T) {
	reader := toolsOf2605(t, "")
	state, err := reader.Read(t.Context(), time.Time{})
	require.NoError(t, err)
	assertQueueOf2605(t, state, true)
	checks := reader.Check(t.Context())
	assert.Equal(t, model.HealthOK, checkNamed(t, checks, "version").Verdict)
	assert.Equal(t, "2 leaf switches\nnvl: 4 blocks", checkNamed(t, checks, "topology").Detail)
}

func TestDoctorNamesTheSettingsThatAddToSteering(t *testing.T) {
	check := func(settings string) []model.Checkup {
		writer, err := slurm.NewWriter(toolsOf2605(t, settings), slurm.WriterOptions{})
		require.NoError(t, err)
		return writer.Check(t.Context())
	}
	assert.Len(t, check("PrioritySiteFactorPlugin=site_factor/none"), 2)
	checks := check("SlurmctldParameters=rl_enable ResvEpilog=/etc/bill PrioritySiteFactorPlugin=site_factor/ours")
	assert.Equal(t, model.HealthWarning, checkNamed(t, checks, "rate limit").Verdict)
	assert.Contains(t, checkNamed(t, checks, "reservation scripts").Detail, "/etc/bill")
	assert.Equal(t, "site_factor/ours sets it, so jobs are boosted by nice", checkNamed(t, checks, "site factor").Detail)
}
