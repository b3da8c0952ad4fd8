package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func TestEverySlurmSampleGivesASnapshotThatPlans(t *testing.T) {
	data := os.Getenv("DAYAHEAD_TESTDATA")
	if data == "" {
		t.Skip("DAYAHEAD_TESTDATA is not set")
	}
	files := 0
	for line := range strings.Lines(contentOf(t, filepath.Join(data, "slurm", "expected.tsv"))) {
		row := strings.Fields(line) // file, jobs, pending, running, 3 counts of their GPUs, nodes, their GPUs
		if !strings.HasSuffix(row[0], ".json") {
			continue
		}
		files++
		t.Run(row[0], func(t *testing.T) {
			u := newUser(t)
			u.stdin = contentOf(t, filepath.Join(data, "slurm", row[0]))
			ofJobs, flag := row[1] != "-", "--slurm-nodes"
			if ofJobs {
				flag = "--slurm-jobs"
			}
			snapshot := u.succeeds("snapshot " + flag + " -")
			u.write("snapshot.json", snapshot).write("plan.json", u.succeeds("plan snapshot.json --iterations 20 --json"))
			u.succeeds("check snapshot.json plan.json")

			s, err := model.ReadSnapshot(strings.NewReader(snapshot))
			require.NoError(t, err)
			if !ofJobs {
				assert.Equal(t, row[8], strconv.Itoa(gpusIn(s)))
				return
			}
			pending, _ := strconv.Atoi(row[2])
			running, _ := strconv.Atoi(row[3])
			assert.Equal(t, pending+running, len(s.Jobs)+len(s.LeftAlone), "each job is planned or listed")
		})
	}
	assert.Equal(t, 65, files)
}

func gpusIn(s model.Snapshot) (gpus int) {
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			for _, rack := range pool.Racks {
				gpus += len(rack.Nodes) * pool.GPUsPerNode
			}
		}
	}
	return gpus
}
