package main

import (
	"os"
	"path/filepath"
	"slices"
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

// starts returns the planned starts of the jobs, in order of time.
func (p plannedInput) starts(ids ...string) (starts []time.Time) {
	for _, id := range ids {
		starts = append(starts, p.entries[id].Start)
	}
	slices.SortFunc(starts, time.Time.Compare)
	return starts
}

func TestCPUsKeepAJobWaitingButCountAsNoGPUs(t *testing.T) {
	got := planInput(t, "share-rounded-up")
	inUse := 0
	for _, job := range got.snapshot.Jobs {
		if job.Running != nil {
			inUse += job.Nodes * max(job.GPUsPerNode, job.Takes[job.Running.Pool])
		}
	}
	assert.Equal(t, 3, inUse)
	assert.Empty(t, got.snapshot.Blocks)
	assert.Equal(t, inputHour(10), got.entries["4"].Start)
}

func TestAGRESThatIsNotConsumedPicksTheNode(t *testing.T) {
	entry := planInput(t, "other-gres-ignored").entries["2"]
	assert.Equal(t, inputHour(11), entry.Start)
	assert.Equal(t, []string{"g2"}, entry.Nodes)
}

func TestJobsThatEachNeedMostOfAGRESRunInTurn(t *testing.T) {
	assert.Equal(t, []time.Time{inputHour(9), inputHour(10)}, planInput(t, "consumable-gres").starts("1", "2"))
}

func TestAFloatingReservationNeverHindersShortJobs(t *testing.T) {
	want := []time.Time{inputHour(9), inputHour(10), inputHour(11), inputHour(12)}
	assert.Equal(t, want, planInput(t, "floating-reservation").starts("1", "2", "3", "4"))
}

func TestAClusterWithNoGPUGRESGetsAWarning(t *testing.T) {
	assert.Contains(t, planInput(t, "no-gres").warnings, "no node has a gpu GRES")
}

func TestAJobThatWouldRunIntoMaintenanceIsToldWhatLimitFits(t *testing.T) {
	reason := planInput(t, "maintenance-reason").entries["1"].Reason
	for _, want := range []string{"limit of 48h reaches", "reservation maint", "a limit of 30h would not"} {
		assert.Contains(t, reason, want)
	}
}

func TestMIGSlicesWithASitesOwnNameAreNoGPUs(t *testing.T) {
	got := planInput(t, "mig-site-name")
	assert.Contains(t, got.snapshot.LeftAlone, model.LeftAlone{Kind: "node", ID: "m1", Reason: "it has only MIG slices, and a slice is not a GPU"})
	assert.Equal(t, inputHour(11), got.entries["2"].Start)
	assert.Equal(t, []string{"g1"}, got.entries["2"].Nodes)
}
