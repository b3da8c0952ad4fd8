package history_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/history"
	"dayahead/model"
)

const sacctText = `JobID|JobName|User|Account|State|Submit|Start|End|Elapsed|Timelimit|AllocTRES|Comment
7|train|ann|vision|COMPLETED|2026-03-13T09:00:00|2026-03-13T09:10:00|2026-03-14T11:10:00|1-02:00:00|2-00:00:00|cpu=8,gres/gpu:a100=16,gres/gpu=16,gres/gpumem=80G,node=2|try 2 dayahead:deadline=36h,checkpoint=USR1,class=training
7.batch|batch||vision|COMPLETED|2026-03-13T09:10:00|2026-03-13T09:10:00|2026-03-14T11:10:00|1-02:00:00||cpu=8,gres/gpu=8,node=1|
`

var sacctRecord = model.Record{
	ID: "7", Submitted: at("2026-03-13T09:00:00Z"), Started: at("2026-03-13T09:10:00Z"), GPUs: 16, Nodes: 2,
	Runtime: 26 * time.Hour, Limit: 48 * time.Hour, Team: "vision", User: "ann", Name: "train",
	Class: "training", Deadline: at("2026-03-14T21:00:00Z"), Checkpoint: true, GPUType: "a100", State: "COMPLETED",
}

func TestSacctTextInItsSpellings(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sacctText) }
	for name, text := range map[string]string{
		"parsable2":            sacctText,
		"parsable":             swap("\n", "|\n"),
		"own delimiter":        swap("|", "|#"),
		"spaced delimiter":     swap("|", " :: "),
		"tabs":                 swap("|", "\t"),
		"semicolons":           swap("|", ";"),
		"spreadsheet":          `"` + strings.TrimSuffix(swap("|", `","`, "\n", "\"\n\""), `"`),
		"all in quotes":        `"` + strings.TrimSuffix(swap("|", `"|"`, "\n", "\"\n\""), `"`),
		"under a prompt":       "$ sacct -P -o JobID,JobName,User,Account,State,Submit\n" + sacctText,
		"raw":                  swap("Elapsed|Timelimit", "ElapsedRaw|TimelimitRaw", "1-02:00:00", "93600", "2-00:00:00", "2880"),
		"elapsed left out":     swap("1-02:00:00", "n/a"),
		"no elapsed":           swap("Elapsed", "CPUTime"),
		"loose tags":           swap("dayahead:", "Dayahead: ", ",checkpoint", ", checkpoint"),
		"only typed":           swap("gres/gpu=16,", ""),
		"only requested":       swap("AllocTRES", "ReqTRES"),
		"old GRES":             swap("AllocTRES", "NNodes|AllocGRES", "cpu=8,gres/gpu:a100=16,gres/gpu=16,gres/gpumem=80G,node=2", "2|gpu:a100:16", "cpu=8,gres/gpu=8,node=1", "1|gpu:8"),
		"delimiter in comment": swap("try 2", "a|b"),
		"break in comment":     swap("\n", "|\n", "try 2 ", "try\n\n2\n"),
		"break at the end":     swap("training", "training\nsee the wiki"),
		"overlapping exports":  swap("COMPLETED", "RUNNING", "2026-03-14T11:10:00", "Unknown", "1-02:00:00", "03:00:00") + sacctText,
	} {
		t.Run(name, func(t *testing.T) {
			h := read(t, text, history.Options{})
			assert.Equal(t, []model.Record{sacctRecord}, h.Records)
			assert.Positive(t, noted(h, "step"))
		})
	}
}

// sacct gives rows of JobID|State|Submit|Start|End|Elapsed|Timelimit|AllocTRES. In them, @ is the day
// on which Oslo's clocks go back from 03:00 to 02:00.
func sacct(rows ...string) string {
	return "JobID|State|Submit|Start|End|Elapsed|Timelimit|AllocTRES\n" + strings.ReplaceAll(strings.Join(rows, "\n"), "@", "2026-10-25T")
}

func TestWhatCannotBeReplayedIsCounted(t *testing.T) {
	h := read(t, sacct(
		"1_1|TIMEOUT|@09:00|@09:00|@10:00|01:00:00|UNLIMITED|gres/gpu=1",
		"1_2|RUNNING|@09:00|@09:00|Unknown|20:00|Partition_Limit|gres/gpu=1",
		"1_[3-9%2]|PENDING|@09:00|Unknown|Unknown|00:00:00|01:00:00|",
		"2|CANCELLED by 1001|@09:00|None|@09:30|00:00:00|01:00:00|",
		"3|COMPLETED|@09:00|@09:00|@10:00|01:00:00|02:00:00|cpu=4,node=1",
		"4|COMPLETED|@09:00|@09:00|@10:00|01:00:00|02:00:00|gres/gpu:1g.10gb=1,gres/gpu=1",
		"5+0|COMPLETED|@09:00|@09:00|@10:00|01:00:00|INVALID|gres/gpu=2",
		"6|REVOKED|@09:00|@09:00|@09:00|00:00:00|02:00:00|gres/gpu=2",
	), history.Options{})
	assert.Equal(t, []string{"1_1", "1_2", "5+0"}, ids(h))
	assert.Equal(t, 20*time.Minute, h.Records[1].Runtime)
	for _, r := range h.Records {
		assert.Zero(t, r.Limit)
	}
	for _, reason := range []string{"still running", "still waiting", "never started", "without GPUs", "MIG", "heterogeneous", "federation"} {
		assert.Equal(t, 1, noted(h, reason), reason)
	}
}

func TestARequeuedJobIsOneAndAnIDUsedAgainIsTwo(t *testing.T) {
	h := read(t, sacct(
		"1|REQUEUED|@09:00|@09:05|@10:05|01:00:00|01:00:00|gres/gpu=8",
		"1|COMPLETED|@10:05|@12:00|@12:30|00:30:00|01:00:00|gres/gpu=8",
		"1|COMPLETED|2029-01-01T00:00|2029-01-01T00:00|2029-01-01T00:10|10:00|01:00:00|gres/gpu=2",
	), history.Options{})
	assert.Equal(t, []string{"1", "1~2"}, ids(h))
	assert.Equal(t, model.Record{
		ID: "1", Submitted: at("2026-10-25T09:00:00Z"), Started: at("2026-10-25T09:05:00Z"), GPUs: 8, Runtime: 90 * time.Minute, Limit: 2 * time.Hour,
		State: "COMPLETED",
	}, h.Records[0])
}

func TestTimesAreRightAcrossAClockChange(t *testing.T) {
	oslo := history.Options{Zone: must(time.LoadLocation("Europe/Oslo"))}
	h := read(t, sacct(
		"1|COMPLETED|@01:00|@01:30|@03:30|03:00:00|04:00:00|gres/gpu=1",
		"2|COMPLETED|@01:40|@02:30|@04:00|01:30:00|04:00:00|gres/gpu=1", // Its length puts the start in winter time.
		"3|COMPLETED|@02:40|@02:50|@02:10|00:20:00|04:00:00|gres/gpu=1", // It ends "before" it starts.
		"4|COMPLETED|@02:20|@03:10|@03:20|00:10:00|04:00:00|gres/gpu=1", // It came after job 3.
	), oslo)
	var got []string
	for _, r := range h.Records {
		got = append(got, r.Submitted.Format("15:04 ")+r.Started.Format("15:04 ")+r.Runtime.String())
	}
	assert.Equal(t, []string{"23:00 23:30 3h0m0s", "23:40 01:30 1h30m0s", "00:40 00:50 20m0s", "01:20 02:10 10m0s"}, got)
	assert.Empty(t, h.Notes)

	h = read(t, "JobID|Submit|Start|End|AllocTRES\n1|2026-10-25T01:00|2026-10-25T01:30|2026-10-25T03:30|gres/gpu=1", oslo)
	assert.Equal(t, 3*time.Hour, h.Records[0].Runtime)

	h = read(t, sacct("1|COMPLETED|@02:20|@05:00|@06:00|01:00:00|04:00:00|gres/gpu=1"), oslo)
	assert.Equal(t, 1, noted(h, "clock change repeats"))

	_, err := history.Read(strings.NewReader(sacct("1|PENDING|2026-03-29T02:30:00|||||")), oslo)
	assert.ErrorContains(t, err, "line 2: submit: \"2026-03-29T02:30:00\" does not exist in Europe/Oslo")
}

func TestDamagedAccountingIsRefused(t *testing.T) {
	const job = `{"job_id":1,"time":{"submission":5,"start":6,"elapsed":7},"tres":{"allocated":[{"type":"gres","name":"gpu","count":1}]}}`
	for text, want := range map[string]string{
		"JobID|Submit|ElapsedRaw|AllocTRES\n1|0|3.600|gres/gpu=1":                 `elapsedraw: "3.600" may be a fraction or have a thousands separator`,
		"JobID|Submit|Elapsed|TimelimitRaw|AllocTRES\n1|0|01:00|1.440|gres/gpu=1": `timelimitraw: "1.440" may be a fraction`,
		"JobID|Submit|Elapsed|NNodes|ReqGRES\n1|0|01:00|1.024|gpu:1":              `"1.024" is not a number of nodes`,
		sacct("1|COMPLETED|@09:00|@09:00"):                                        "line 2: there are only 4 cells for 8 columns",
		strings.Replace(sacctText, "7|train", "6|cut\n7|train", 1):                "line 2: there are only 2 cells",
		sacct("1|FAILED|@09:00|@09:00|@10:00|01:00:00|01:00:00|gres/g"):           "was it cut short?",
		sacct("1|FAILED|@09:00|@09:00|@10:00|01:00:00|01:00:00|cpu=1"):            "AccountingStorageTRES",
		strings.ReplaceAll(sacctText, "|", ","):                                   "another delimiter",
		`{"jobs":[` + job + `],"errors":[{"error_number":0}]}`:                    "reports an error",
		`{"jobs":[` + job + `,`:                                                   "cut short after 1 jobs",
		`{"jobs":[` + job + `]`:                                                   "cut short after 1 jobs",
		`{"jobs":[{"job_id":1,"submit_time":5,"comment":""}]}`:                    "not squeue --json",
		`{"jobs":[{"job_id":1,"time":{"limit":"1:00"}}]}`:                         `entry 1 of the jobs: "1:00" is not a number`,
		`{"jobs":[{"job_id":1,"time":{"limit":{"minutes":5}}}]}`:                  "is not a number",
		`{"nodes":[]}`: `no "jobs"`,
		`{"meta":` + strings.Repeat("[", 100_000): "exceeded max depth",
	} {
		_, err := history.Read(strings.NewReader(text), history.Options{})
		assert.ErrorContains(t, err, want)
	}
}

const swfText = `; Version: 2.2
; UnixStartTime: 1773392400
;
  1   0  60 3600  128 -1 -1 128 7200 -1 1  5  2 9 1 -1 -1 -1
  2  10  -1  100   -1 -1 -1   4   -1 -1 0 -1 -1 -1 1 -1 -1 -1
  2  10  -1   40   -1 -1 -1   4   -1 -1 2 -1 -1 -1 1 -1 -1 -1
  3  20  -1   -1   -1 -1 -1   4   -1 -1 5 -1 -1 -1 1 -1 -1 -1
`

func TestSWF(t *testing.T) {
	h := read(t, gzipped(swfText), history.Options{GPUsPerProcessor: 0.125})
	assert.Equal(t, []model.Record{
		{
			ID: "1", Submitted: at("2026-03-13T09:00:00Z"), Started: at("2026-03-13T09:01:00Z"), GPUs: 16,
			Runtime: time.Hour, Limit: 2 * time.Hour, User: "5", Team: "2", Name: "9",
		},
		{ID: "2", Submitted: at("2026-03-13T09:00:10Z"), GPUs: 1, Runtime: 100 * time.Second},
	}, h.Records)
	assert.Equal(t, 1, noted(h, "part of a job"))
	assert.Equal(t, 1, noted(h, "unknown"))

	h = read(t, swfText, history.Options{})
	assert.Equal(t, 128, h.Records[0].GPUs)
	assert.Equal(t, 2, noted(h, "each taken as one GPU"))

	_, err := history.Read(strings.NewReader(swfText+"4 30 -1"), history.Options{})
	assert.ErrorContains(t, err, "line 8: there are 3 fields")
}

func TestParseSince(t *testing.T) {
	now := at("2026-03-15T12:00:00Z")
	assert.Equal(t, at("2026-03-01T12:00:00Z"), must(history.ParseSince("14d", now, history.Options{})))
	assert.Equal(t, at("2026-03-01T00:00:00Z"), must(history.ParseSince("2026-03-01", now, history.Options{})))
	_, err := history.ParseSince("14", now, history.Options{})
	require.ErrorContains(t, err, "write 14d")
}

func TestSacctRowWithBothADelimiterAndALineBreak(t *testing.T) {
	h := read(t, `JobID|Submit|Elapsed|AllocTRES|JobName|Comment|
1|1773392400|00:00:02|gres/gpu=1|big | run|two
lines dayahead:class=batch|
2|1773392401|00:00:02|gres/gpu=1|next||
`, history.Options{})
	require.Len(t, h.Records, 2)
	assert.Equal(t, []string{"big | run", "batch", "next"}, []string{h.Records[0].Name, h.Records[0].Class, h.Records[1].Name})
}

func TestJSONAndSWFBelowATitle(t *testing.T) {
	const reply = `{"jobs": [{"job_id":1,"time":{"submission":5,"start":6,"elapsed":7},"used_gres":"gpu:2"}]}`
	for _, text := range []string{reply, swfText} {
		h := read(t, "$ cat jobs\n\nCLUSTER: fra\n"+text, history.Options{})
		assert.Equal(t, read(t, text, history.Options{}).Records, h.Records)
		assert.Equal(t, 1, noted(h, `ignored: "$ cat jobs  CLUSTER: fra"`))
	}
}

func TestOnlyTheJSONFieldsThatAHistoryUsesMustBeReadable(t *testing.T) {
	h := read(t, `[{"job_id":1,"priority":"high","qos":7,"array":{"task":3},"state":{"current":"FAILED","reason":[]},
		"time":{"submission":{"number":5},"eligible":"soon","start":6,"elapsed":7},"used_gres":"gpu:2"}]`, history.Options{})
	assert.Equal(t, []string{"1"}, ids(h))

	_, err := history.Read(strings.NewReader(`[{"job_id":1,"time":{"submission":5,"limit":{"set":true,"minutes":5}}}]`), history.Options{})
	assert.ErrorContains(t, err, `{"set":true,"minutes":5} is not a number`)
}
