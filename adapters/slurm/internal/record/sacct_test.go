package record_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm/internal/record"
)

func row(id, times, name string) string {
	fields := id + "|9|CANCELLED by 1000|" + times + "|60|gres/gpu=1|gres/gpu=1|n1|gpu|ann|lab|normal|NAME||100\n"
	return strings.Replace(strings.ReplaceAll(fields, "|", record.SacctDelimiter), "NAME", name, 1)
}

func TestSacctTimesWithNoZoneOnTheDayOfAClockChange(t *testing.T) {
	// On that day Oslo has 02:00 to 03:00 twice, and the job ran from the first into the second.
	output := row("9", "2026-10-25T01:00:00|2026-10-25T02:50:00|2026-10-25T02:10:00", "train")
	_, err := record.DecodeSacct(output)
	assert.ErrorContains(t, err, "job 9: the time 2026-10-25T01:00:00 has no zone")

	jobs, err := record.DecodeSacct(row("9", "1792882800|1792889400|1792890600", "train"))
	require.NoError(t, err)
	assert.Equal(t, time.Date(2026, 10, 25, 0, 50, 0, 0, time.UTC), jobs[0].Started)
	assert.Equal(t, 20*time.Minute, jobs[0].Ended.Sub(jobs[0].Started))
}

func TestSacctRowsWithLineBreaksInAName(t *testing.T) {
	jobs, err := record.DecodeSacct(row("8_3", "1|2|3", "a|b\nc") + row("8+1", "1|None|Unknown", "d"))
	require.NoError(t, err)
	require.Len(t, jobs, 2)
	assert.Equal(t, []string{"8_3", "a|b\nc", "CANCELLED", "9"}, []string{jobs[0].ID, jobs[0].Name, jobs[0].States[0], jobs[1].ID})
	assert.True(t, jobs[1].Heterogeneous)

	_, err = record.DecodeSacct(row("8", "1|2|3", "a")[:30])
	assert.ErrorContains(t, err, "record 1 does not have the 17 columns")
}
