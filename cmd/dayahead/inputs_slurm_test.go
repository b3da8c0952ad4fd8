package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

// savedFlags has the flag of "dayahead snapshot" for each file that a folder of saved output may have.
var savedFlags = map[string]string{
	"nodes.json": "--slurm-nodes", "jobs.json": "--slurm-jobs", "partitions.txt": "--slurm-partitions",
	"reservations.txt": "--slurm-reservations", "topology.conf": "--slurm-topology",
}

// plannedInput is what "dayahead snapshot | dayahead plan" makes of a folder of saved output.
type plannedInput struct {
	snapshot model.Snapshot
	// entries are the plan's, by job.
	entries map[string]model.Entry
	// warnings is what "dayahead snapshot" wrote to standard error.
	warnings string
}

// planInput plans a folder of testdata/inputs at 09:00. A dayahead.yaml in the folder is the configuration.
func planInput(t *testing.T, folder string) plannedInput {
	t.Helper()
	u := newUser(t)
	dir := filepath.Join("testdata", "inputs", folder)
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	line := []string{"snapshot --now 2026-03-03T09:00:00Z --zone UTC"}
	for _, file := range files {
		u.write(file.Name(), contentOf(t, filepath.Join(dir, file.Name())))
		if flag := savedFlags[file.Name()]; flag != "" {
			line = append(line, flag, file.Name())
		}
	}
	made := u.run(strings.Join(line, " "))
	require.Zero(t, made.status, made.stderr)
	snapshot, err := model.ReadSnapshot(strings.NewReader(made.stdout))
	require.NoError(t, err)
	u.stdin = made.stdout
	plan, err := model.ReadPlan(strings.NewReader(u.succeeds("plan - --json --iterations 100")))
	require.NoError(t, err)
	return plannedInput{snapshot: snapshot, entries: plan.Entries(), warnings: made.stderr}
}

// inputHour returns a full hour of the day on which the inputs were saved.
func inputHour(hour int) time.Time { return time.Date(2026, 3, 3, hour, 0, 0, 0, time.UTC) }

func TestSavedOutputShowsAPreemptionByTier(t *testing.T) {
	got := planInput(t, "slurm-preemption")
	assert.Equal(t, inputHour(11), got.entries["3"].Start)
	assert.Equal(t, inputHour(11), got.entries["1"].Preempted)
}
