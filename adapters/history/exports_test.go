package history_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/history"
)

func TestEveryFormatCarriesWhereAndHowAJobRan(t *testing.T) {
	for _, text := range []string{
		"id,submitted,gpus,runtime,QOS,Partition,GPU type,State\n1,5,3,7,high,gpu,\"a100,h100\",Timeout",
		"JobID|QOS|Partition|State|Submit|ElapsedRaw|AllocTRES\n1|high|gpu|TIMEOUT|5|7|gres/gpu:h100=1,gres/gpu:a100=2,gres/gpu=3",
		`[{"job_id":1,"qos":"high","partition":"gpu","state":{"current":["TIMEOUT"]},"time":{"submission":5,"start":6,"elapsed":7},
			"tres":{"allocated":[{"type":"gres","name":"gpu:a100","count":2},{"type":"gres","name":"gpu:h100","count":1}]}}]`,
	} {
		r := read(t, text, history.Options{}).Records[0]
		assert.Equal(t, []string{"high", "gpu", "a100,h100", "TIMEOUT"}, []string{r.QOS, r.Partition, r.GPUType, r.State}, text)
	}
}

func TestTheDelimiterInsideTexts(t *testing.T) {
	const tag = "dayahead:class=batch"
	for _, c := range []struct{ columns, cells, name string }{
		{"JobName|Comment|SubmitLine", "a|b|" + tag + "|/usr/bin/sbatch -J a|b -C x|y t.sh", "a|b"},
		{"JobName|Comment|SubmitLine|", "t|" + tag + "|sbatch --wrap a || b|srun c|", "t"},
		{"JobName|Comment|SubmitLine", "t|x|y " + tag + "|sbatch --comment=x|y " + tag, "t|x"}, // Nothing tells, so the earlier column.
		{"SubmitLine|JobName|Comment", "sbatch -C x|y|z t.sh|t|" + tag, "t"},
		{"Constraints|JobName|Comment|State|SubmitLine", "x|y|t|" + tag + "|FAILED|sbatch -C x|y", "t"},
		{"Constraints|JobName|Comment", "|a|b|" + tag, "a|b"},
		{"JobName|Comment", "t|" + tag + " see a | b", "t"},
		{"JobName|Comment", "t|" + tag + "|", "t"},
	} {
		r := read(t, "JobID|Submit|ElapsedRaw|AllocTRES|"+c.columns+"\n1|5|7|gres/gpu=1|"+c.cells, history.Options{}).Records[0]
		assert.Equal(t, []string{c.name, "batch"}, []string{r.Name, r.Class}, c.cells)
	}
}

func TestNamedColumnsReplaceTheHeader(t *testing.T) {
	const row = "a,5,1,60,vision\n"
	o := history.Options{Columns: []string{"id", "submitted", "gpus", "runtime", "team"}}
	for _, text := range []string{
		row,
		"pod,begin,cards,seconds,group\n" + row,
		"id,submitted,gpus,runtime,account\n" + row,
		"0,1,2,3,4\n" + row,
		"Jobs of 2026,,,,\n\npod,begin,cards,seconds,1st\n" + row + "pod,begin,cards,seconds,1st\n",
	} {
		h := read(t, text, o)
		require.Len(t, h.Records, 1, text)
		assert.Equal(t, "vision", h.Records[0].Team, text)
	}
	assert.Equal(t, 1, noted(read(t, "id,submitted,gpus,runtime\na,5,1,60", o), "kept since --columns names 5"))
}

func TestDurationsAsOtherProgramsWriteThem(t *testing.T) {
	runtime := func(cell string) (history.History, error) {
		return history.Read(strings.NewReader("id;submitted;gpus;runtime\na;5;1;"+cell), history.Options{})
	}
	for _, cell := range []string{"1 days 02:00:00", "1 day, 2:00:00", "1 days 02:00:00.000000", "P1DT2H0M0S", "PT26H", "26 hours", "1 day 120 mins"} {
		assert.Equal(t, 26*time.Hour, must(runtime(cell)).Records[0].Runtime, cell)
	}
	for _, cell := range []string{"-1 days +23:00:00", "P1M", "1 month", "1 days 02:00"} {
		_, err := runtime(cell)
		assert.ErrorContains(t, err, "line 2: runtime", cell)
	}
}

func TestStaleRecords(t *testing.T) {
	h := read(t, `JobID|State|Submit|Elapsed|Timelimit|AllocTRES
1|RUNNING|5|01:10:00|01:00:00|gres/gpu=1
2|RUNNING|5|3-00:00:00|01:00:00|gres/gpu=1
3|TIMEOUT|5|3-00:00:00|01:00:00|gres/gpu=1
4|NODE_FAIL|5|200-00:00:00|01:00:00|gres/gpu=1
5|RUNNING|5|20-00:00:00|UNLIMITED|gres/gpu=1
6|RUNNING|5|200-00:00:00|UNLIMITED|gres/gpu=1
7|CANCELLED|5|24-00:00:00|01:00:00|gres/gpu=1
`, history.Options{})
	var minutes []float64
	for _, r := range h.Records {
		minutes = append(minutes, r.Runtime.Minutes())
	}
	assert.Equal(t, []float64{70, 60, 3 * 1440, 60, 20 * 1440, 60}, minutes)
	assert.Equal(t, 4, noted(h, "stale record"))
	assert.Regexp(t, `skipped 1 × stale record, running for 200 days with no limit.*job 6`, fmt.Sprint(h.Notes))
}

func TestLikeStaleRecordsAreEachNamedAndASkippedOneIsNotHiddenAmongThem(t *testing.T) {
	rows := "JobID|State|Submit|Elapsed|Timelimit|AllocTRES\n"
	for id := 1; id <= 11; id++ {
		rows += fmt.Sprintf("%d|RUNNING|5|3-00:00:00|01:00:00|gres/gpu=1\n", id)
	}
	rows += "12|COMPLETED|5|01:00:00|01:00:00|gres/gpu=1\n13|RUNNING|5|200-00:00:00|UNLIMITED|gres/gpu=1\n"
	notes := fmt.Sprint(read(t, rows, history.Options{}).Notes)
	for id := 1; id <= 10; id++ {
		assert.Contains(t, notes, fmt.Sprintf("job %d)", id))
	}
	assert.Contains(t, notes, "skipped 1 × further stale record (first: job 13)")
}

func TestASuffixAvoidsAnIDThatIsInUse(t *testing.T) {
	h := read(t, "id,submitted,gpus,runtime\n7,1,1,60\n7,2,1,60\n7~2,3,1,60\n7,4,1,60\n", history.Options{})
	assert.Equal(t, []string{"7", "7~3", "7~2", "7~4"}, ids(h))
}

// cappedSacct refuses a range of more than 3 days, and exits with 0 as the real one may. Job 1 spans every cut, and
// each answer has one job of its own.
const cappedSacct = `#!/bin/sh
until=%d
for arg; do
  case $arg in --starttime=uts*) from=${arg#*uts};; --endtime=uts*) until=${arg#*uts};; esac
done
echo 'JobID|Submit|ElapsedRaw|AllocTRES'
if [ $((until - from)) -gt 259200 ]; then
  echo 'sacct: error: slurmdbd: Too wide of a date range in query' >&2
  exit 0
fi
echo '1|%d|864000|gres/gpu=1'
echo "$from|$from|60|gres/gpu=1"
`

func TestAnImportFitsMaxQueryTimeRange(t *testing.T) {
	a := history.Accounting{From: time.Now().Add(-10 * 24 * time.Hour), BinDir: t.TempDir()}
	script := fmt.Sprintf(cappedSacct, time.Now().Unix(), a.From.Unix())
	require.NoError(t, os.WriteFile(filepath.Join(a.BinDir, "sacct"), []byte(script), 0o700))
	h, err := history.Import(t.Context(), a, history.Options{})
	require.NoError(t, err)
	assert.Len(t, h.Records, 1+4)
	assert.Equal(t, 10*24*time.Hour, h.Records[0].Runtime)
	assert.Empty(t, h.Notes)
}
