package record_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm/internal/record"
)

// Owners write names and comments, and one must not spoil the record of another job.
func FuzzFreeTextStaysInItsColumn(f *testing.F) {
	f.Add("a|b\nc")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "\x1f") {
			return
		}
		jobs, err := record.DecodeSacct(row("8", "1|2|3", text) + row("9", "1|2|3", "next"))
		require.NoError(t, err)
		require.Len(t, jobs, 2)
		require.Equal(t, []string{text, "next"}, []string{jobs[0].Name, jobs[1].Name})

		queued := "8|8|PENDING|None|ann|lab|normal|gpu||100|0|1|1|1|N/A|5:00|1|1|0|N/A|NA|NA|1||||||||"
		job, err := record.DecodeQueueRow(strings.ReplaceAll(queued, "|", "\x1f")+"#"+text+"\n", "8")
		require.NoError(t, err)
		require.Equal(t, "#"+text, job.Comment)
	})
}

// Whatever is read has all the lines of the output, and a second copy of them doubles it.
func FuzzListsLoseNoLine(f *testing.F) {
	f.Add("lab|ann||root|gres/gpu=8|4|2|parent")
	f.Add("small|gres/gpu=8|4|cpu=1|2||")
	f.Add("8_1.batch|9.batch|2026-10-25T02:50:00|Unknown|gres/gpuutil=80|gres/gpumem=5")
	f.Add(row("8_[1-4]", "1|2|3", "a"))
	f.Fuzz(func(t *testing.T, output string) {
		output = strings.TrimSpace(output) + "\n"
		lines := strings.Count(output, "\n")
		if associations, err := record.DecodeAssociations(output); err == nil {
			require.Len(t, associations, lines)
		}
		if qos, err := record.DecodeQOS(output); err == nil {
			require.Len(t, qos, lines)
		}
		if steps, err := record.DecodeSteps(output); err == nil {
			twice, err := record.DecodeSteps(output + output)
			require.NoError(t, err)
			require.Equal(t, append(steps, steps...), twice)
		}
		if jobs, err := record.DecodeSacct(output); err == nil {
			twice, err := record.DecodeSacct(output + output)
			require.NoError(t, err)
			require.Equal(t, append(jobs, jobs...), twice)
		}
	})
}
