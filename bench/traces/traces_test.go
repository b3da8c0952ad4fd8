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

	"dayahead/adapters/history"
	"dayahead/model"
)

func testdata(t *testing.T) string {
	t.Helper()
	data := os.Getenv("DAYAHEAD_TESTDATA")
	if data == "" {
		t.Skip("DAYAHEAD_TESTDATA is not set")
	}
	return data
}

// expected returns a trace's row of expected.tsv.
func expected(t *testing.T, name string) *row {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testdata(t), "traces", "expected.tsv"))
	require.NoError(t, err)
	lines := strings.Split(string(text), "\n")
	i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, name+"\t") })
	require.Positive(t, i)
	return &row{header: strings.Split(lines[0], "\t"), cells: strings.Split(lines[i], "\t")}
}

func TestTracesAgreeWithIndependentCounts(t *testing.T) {
	for name, c := range map[string]struct {
		trace
		gpusPerUnit float64
	}{"chronus-MIX1": {chronus, 1}, "philly": {philly, 1}, "thetagpu": {theta, 8}} {
		t.Run(name, func(t *testing.T) {
			want := expected(t, name)
			records, err := c.read(testdata(t))
			require.NoError(t, err)
			first, last := records[0].Submitted, records[len(records)-1].Submitted
			assert.Len(t, records, int(want.number("jobs")))
			assert.EqualValues(t, want.number("first_submit"), first.Unix())
			assert.InDelta(t, want.number("span_days"), last.Sub(first).Hours()/24, 0.05)
			assert.InDelta(t, want.number("gpu_hours"), gpuHours(records)/c.gpusPerUnit, 0.5)
			widest := slices.MaxFunc(records, func(a, b model.Record) int { return a.GPUs - b.GPUs })
			assert.EqualValues(t, want.number("max_gpus")*c.gpusPerUnit, widest.GPUs)
			slices.SortFunc(records, func(a, b model.Record) int { return int(a.Runtime - b.Runtime) })
			assert.InDelta(t, want.number("median_s"), records[len(records)/2].Runtime.Seconds(), 1)
			assert.InDelta(t, want.number("max_s"), records[len(records)-1].Runtime.Seconds(), 1)
		})
	}
}

func TestChronusHasLimitsAndDeadlines(t *testing.T) {
	records, err := chronus.read(testdata(t))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "chronus.csv")
	require.NoError(t, write(path, records))
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	h, err := history.Read(file, history.Options{})
	require.NoError(t, err)

	assert.Contains(t, h.Records, model.Record{
		ID: "0", Submitted: epoch.Add(8555 * time.Minute), GPUs: 1, Runtime: 747 * time.Minute, Limit: 25 * time.Hour,
		Team: "vc_6214e9", Deadline: epoch.Add((8555 + 1105) * time.Minute), Checkpoint: true,
	})
	assert.Contains(t, h.Records, model.Record{
		ID: "2", Submitted: epoch.Add(14341 * time.Minute), GPUs: 1, Runtime: 30 * time.Minute, Limit: time.Hour,
		Team: "vc_ee9e8c", Checkpoint: true,
	})
}

func TestBusiestGoesByGPUHours(t *testing.T) {
	job := func(onDay, gpus int) model.Record {
		return model.Record{Submitted: epoch.Add(time.Duration(onDay) * day), GPUs: gpus, Runtime: time.Hour}
	}
	records := []model.Record{job(0, 1), job(0, 1), job(1, 1), job(5, 4), job(6, 4), job(7, 3)}
	assert.Equal(t, records[3:5], busiest(records, 2*day))
}
