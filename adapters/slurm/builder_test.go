package slurm_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/planner"
)

var now = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

// with is the fields of one of Slurm's JSON objects.
type with map[string]any

func (w with) and(more ...with) with {
	all := maps.Clone(w)
	for _, fields := range more {
		maps.Copy(all, fields)
	}
	return all
}

// cluster is saved output in the making. The texts are whole files.
type cluster struct {
	t                                  *testing.T
	nodes, jobs                        []with
	partitions, reservations, topology string
	zone                               *time.Location
}

// newCluster has idle nodes in partition gpu, each of 8 h100, 64 CPUs and 512,000 MB.
func newCluster(t *testing.T, names ...string) *cluster {
	c := &cluster{t: t, nodes: []with{}, jobs: []with{}}
	for _, name := range names {
		c.node(name)
	}
	return c
}

func (c *cluster) node(name string, fields ...with) *cluster {
	c.nodes = append(c.nodes, with{
		"name": name, "state": []string{"IDLE"}, "gres": "gpu:h100:8", "cpus": 64, "real_memory": 512000, "partitions": []string{"gpu"},
	}.and(fields...))
	return c
}

// waiting adds a job that asks for GRES on one node, for an hour. Jobs are numbered from 1.
func (c *cluster) waiting(gres string, fields ...with) *cluster {
	c.jobs = append(c.jobs, with{
		"job_id": len(c.jobs) + 1, "job_state": []string{"PENDING"}, "user_name": "ann", "account": "lab", "partition": "gpu", "priority": 100,
		"submit_time": now.Unix() - 600, "time_limit": 60, "node_count": 1, "tres_per_node": gres,
	}.and(fields...))
	return c
}

// running adds a job that has had GRES on one node for five minutes.
func (c *cluster) running(node, gres string, fields ...with) *cluster {
	return c.waiting(gres, with{
		"job_state": []string{"RUNNING"}, "nodes": node, "gres_detail": []string{gres}, "start_time": now.Unix() - 300,
	}.and(fields...))
}

func (c *cluster) saved() slurm.Saved {
	return slurm.Saved{
		Now: now, Zone: c.zone,
		Jobs: file(c.t, encode(c.t, with{"jobs": c.jobs})), Nodes: file(c.t, encode(c.t, with{"nodes": c.nodes})),
		Partitions: file(c.t, c.partitions), Reservations: file(c.t, c.reservations), Topology: file(c.t, c.topology),
	}
}

func (c *cluster) read() reading {
	c.t.Helper()
	return read(c.t, c.saved())
}

func encode(t *testing.T, document any) string {
	text, err := json.Marshal(document)
	require.NoError(t, err)
	return string(text)
}

// file returns the path of a file with a text, or none for no text.
func file(t *testing.T, text string) string {
	if text == "" {
		return ""
	}
	path := filepath.Join(t.TempDir(), "saved")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// reading is a state, and the valid snapshot that the planner makes of it.
type reading struct {
	t *testing.T
	model.State
	snapshot model.Snapshot
}

func read(t *testing.T, saved slurm.Saved) reading {
	t.Helper()
	state, at, err := slurm.ReadSaved(saved)
	require.NoError(t, err)
	maker, err := planner.NewMaker(planner.DefaultConfig(), at, state)
	require.NoError(t, err)
	snapshot, _ := maker.Snapshot()
	require.NoError(t, snapshot.Validate())
	require.False(t, slices.ContainsFunc(snapshot.LeftAlone, func(l model.LeftAlone) bool { return l.Kind == "cluster" }), "%v", snapshot.LeftAlone)
	return reading{t, state, snapshot}
}

func (r reading) job(id string) model.Observed {
	r.t.Helper()
	i := slices.IndexFunc(r.Jobs, func(o model.Observed) bool { return o.ID.ID == id })
	require.GreaterOrEqual(r.t, i, 0, "no job %s", id)
	return r.Jobs[i]
}

// gang returns the nodes and the GPUs on each of a job that must be planned.
func (r reading) gang(id string) [2]int {
	r.t.Helper()
	job := r.job(id)
	require.Empty(r.t, job.LeftAlone, "job %s", id)
	return [2]int{job.Nodes, job.GPUsPerNode}
}

func (r reading) allowed(id string) []string {
	r.t.Helper()
	return slices.Sorted(slices.Values(r.NodeSets[r.job(id).NodeSet]))
}

// pools gives each pool's nodes.
func (r reading) pools() map[string][]string {
	pools := map[string][]string{}
	for _, pool := range r.Sites[0].Pools {
		for _, rack := range pool.Racks {
			pools[pool.Name] = append(pools[pool.Name], rack.Nodes...)
		}
	}
	return pools
}

// planned lists the jobs of the snapshot.
func (r reading) planned() (ids []string) {
	for _, job := range r.snapshot.Jobs {
		ids = append(ids, job.ID)
	}
	return ids
}

// blocked adds up the GPUs of a node that the snapshot's blocks of a part of it hold now.
func (r reading) blocked(node string) (gpus int) {
	for _, block := range r.snapshot.Blocks {
		if slices.Contains(block.Nodes, node) && !block.From.After(now) {
			gpus += block.GPUs
		}
	}
	return gpus
}
