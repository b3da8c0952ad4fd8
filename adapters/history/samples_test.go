package history_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/history"
)

// sample returns the text of a file that a real cluster wrote.
func sample(t *testing.T, name string) string {
	t.Helper()
	data := os.Getenv("DAYAHEAD_TESTDATA")
	if data == "" {
		t.Skip("DAYAHEAD_TESTDATA is not set")
	}
	return string(must(os.ReadFile(filepath.Join(data, "slurm", name))))
}

var foxColumns = strings.Fields(`JobID JobIDRaw User Account State Start End AveCPU AveDiskRead AveDiskWrite AveRSS AveVMSize
	ElapsedRaw ExitCode Layout MaxRSS MaxVMSize MinCPU ReqCPUS ReqMem ReqNodes Reservation Submit Suspended SystemCPU
	TimelimitRaw UserCPU NodeList Partition AllocTRES Priority JobName`)

func TestEveryJobOfTheSamplesIsAccountedFor(t *testing.T) {
	files := 0
	for line := range strings.Lines(sample(t, "expected.tsv")) {
		want := strings.Fields(line) // file, jobs, pending, running, their requested and allocated GPUs
		if !strings.Contains(want[0], "sacct") && !strings.Contains(want[0], "slurmdb") {
			continue
		}
		files++
		t.Run(want[0], func(t *testing.T) {
			text, o := sample(t, want[0]), history.Options{Columns: foxColumns}
			h := read(t, text, o)
			jobs := len(h.Records) - noted(h, "step")
			for _, n := range h.Notes {
				if n.Skipped {
					jobs += n.Count
				}
			}
			assert.Equal(t, want[1], strconv.Itoa(jobs))
			assert.Equal(t, want[2], strconv.Itoa(noted(h, "still waiting")))
			if want[3] == "0" {
				assert.Zero(t, noted(h, "still running"))
				return
			}
			if strings.HasSuffix(want[0], ".txt") {
				h = read(t, linesWith(text, "|RUNNING|"), o)
			}
			gpus := 0
			for _, r := range h.Records {
				gpus += r.GPUs
			}
			assert.Equal(t, want[3], strconv.Itoa(noted(h, "still running")+noted(h, "without GPUs")))
			assert.Equal(t, want[5], strconv.Itoa(gpus))
		})
	}
	assert.Equal(t, 9, files)
}

func linesWith(text, word string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, word) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func TestJSONOfEachVersion(t *testing.T) {
	type job struct {
		id, user       string
		gpus, nodes    int
		runtime, limit time.Duration
	}
	// Both jobs of masterkohga are runaways, years past their limit.
	for file, want := range map[string]job{
		"mila/sacct-slurm_21_8_8.json":                            {"55978384", "purah", 1, 1, 86301 * time.Second, 24 * time.Hour},
		"mila/sacct-slurm_22_5_9.json":                            {"20247445_100", "hudson", 16, 4, 124403 * time.Second, 48 * time.Hour},
		"mila/sacct-slurm_23_2_6.json":                            {"4", "masterkohga", 2, 1, 120 * time.Hour, 120 * time.Hour},
		"mila/sacct-slurm_23_11_5.json":                           {"4", "masterkohga", 2, 1, 120 * time.Hour, 120 * time.Hour},
		"slurm-web/25.11-v0.0.44/slurmdb-job-gpus-completed.json": {"5141", "acuevas", 4, 1, 31 * time.Second, time.Minute},
	} {
		r := read(t, sample(t, file), history.Options{}).Records[0]
		assert.Equal(t, want, job{r.ID, r.User, r.GPUs, r.Nodes, r.Runtime, r.Limit}, file)
	}
}

func TestLineBreaksInsideFields(t *testing.T) {
	h := read(t, sample(t, "meta-gcm/sample-sacct-multiple-multiline.txt"), history.Options{})
	require.Equal(t, []string{"201729", "201844"}, ids(h))
	assert.Equal(t, []int{1024, 256}, []int{h.Records[0].GPUs, h.Records[1].GPUs})
	assert.Equal(t, 87356*time.Second, h.Records[1].Runtime)
}
