package slurm_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
)

// samples returns the folder of what other people's clusters wrote.
func samples(t *testing.T) string {
	data := os.Getenv("DAYAHEAD_TESTDATA")
	if data == "" {
		t.Skip("DAYAHEAD_TESTDATA is not set")
	}
	return filepath.Join(data, "slurm")
}

func TestTheSamplesGiveTheirExpectedCounts(t *testing.T) {
	dir := samples(t)
	table, err := os.ReadFile(filepath.Join(dir, "expected.tsv"))
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(table)), "\n")
	columns, files := strings.Fields(lines[0]), 0
	for _, line := range lines[1:] {
		row := strings.Fields(line)
		if !strings.HasSuffix(row[0], ".json") {
			continue
		}
		files++
		t.Run(row[0], func(t *testing.T) {
			count := countJobs
			if row[1] == "-" {
				count = countNodes
			}
			got := count(t, filepath.Join(dir, row[0]))
			for i, column := range columns[1:] {
				if want := row[i+1]; want != "-" {
					assert.Equal(t, want, strconv.Itoa(got[column]), column)
				}
			}
		})
	}
	assert.Equal(t, 65, files)
}

// countJobs counts the waiting tasks of an array as one, as the table does.
func countJobs(t *testing.T, path string) map[string]int {
	counts, arrays := map[string]int{}, map[string]bool{}
	for _, job := range read(t, slurm.Saved{Jobs: path}).Jobs {
		if array, _, isTask := strings.Cut(job.ID.ID, "_"); isTask && job.Phase == model.PhaseWaiting {
			if arrays[array] {
				continue
			}
			arrays[array] = true
		}
		counts["job_records"]++
		switch job.Phase {
		case model.PhaseWaiting:
			counts["jobs_pending"]++
			counts["gpus_req_pending"] += job.GPUs
		case model.PhaseRunning:
			counts["jobs_running"]++
			counts["gpus_req_running"] += job.GPUs
			for _, hold := range job.Holds {
				counts["gpus_alloc_running"] += hold.GPUs
			}
		}
	}
	return counts
}

// countNodes reads the file twice. A state has only GPU nodes, so for the counts of nodes each gets one GPU.
func countNodes(t *testing.T, path string) map[string]int {
	counts := map[string]int{}
	r := read(t, slurm.Saved{Nodes: path})
	for _, pool := range r.Sites[0].Pools {
		counts["gpus_total"] += len(r.pools()[pool.Name]) * pool.GPUsPerNode
	}
	for _, block := range r.Blocks {
		counts["gpus_used"] += len(block.Nodes) * block.GPUs
	}
	r = read(t, slurm.Saved{Nodes: edited(t, path, with{"gres": "gpu:1"})})
	for _, nodes := range r.pools() {
		counts["nodes"] += len(nodes)
	}
	for _, block := range r.Blocks {
		if strings.HasPrefix(block.Reason, "down") || strings.HasPrefix(block.Reason, "drained") {
			counts["nodes_down_drained"] += len(block.Nodes)
		}
	}
	return counts
}

func edited(t *testing.T, path string, fields with) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var reply struct{ Nodes []with }
	require.NoError(t, json.Unmarshal(text, &reply))
	for i, node := range reply.Nodes {
		reply.Nodes[i] = node.and(fields)
	}
	return file(t, encode(t, with{"nodes": reply.Nodes}))
}

func TestEachVersionsSamplesReadTogether(t *testing.T) {
	dirs, err := filepath.Glob(filepath.Join(samples(t), "slurm-web", "*", "slurm-partitions.json"))
	require.NoError(t, err)
	require.Len(t, dirs, 4)
	for _, partitions := range dirs {
		in := func(kind string) string { return strings.Replace(partitions, "slurm-partitions", "slurm-"+kind, 1) }
		r := read(t, slurm.Saved{Jobs: in("jobs"), Nodes: edited(t, in("nodes"), with{"gres": "gpu:1"}), Partitions: partitions, Reservations: in("reservations")})
		require.NotEmpty(t, r.Jobs, partitions)
		for _, job := range r.Jobs {
			assert.Contains(t, r.Queues, job.Queues[0], partitions)
		}
	}
}

func TestTheSampleTopologies(t *testing.T) {
	for name, want := range map[string]string{"tree.conf": "switch.1.2", "block.conf": "rack12"} {
		saved := newCluster(t, "srv1101", "srv1208").saved()
		saved.Topology = filepath.Join(samples(t), "topology", name)
		assert.Equal(t, model.Rack{Name: want, Nodes: []string{"srv1208"}}, read(t, saved).Sites[0].Pools[0].Racks[1])
	}
}
