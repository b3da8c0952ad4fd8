package history_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/adapters/history"
	"dayahead/model"
)

func FuzzCSV(f *testing.F) { fuzzRead(f, clean, gzipped(clean), strings.ReplaceAll(clean, ",", ";")) }
func FuzzSWF(f *testing.F) { fuzzRead(f, swfText) }

func FuzzSacctText(f *testing.F) {
	fuzzRead(f, sacctText, "JobID|Submit|Start|End|NNodes|ReqGRES|SubmitLine\n1|2026-10-25T02:10|2026-10-25T02:30|2026-10-25T04:00|2|gpu:a:2|sbatch -G 4")
}

func FuzzSacctJSON(f *testing.F) {
	fuzzRead(f, `{"errors":[],"jobs":[{"job_id":1,"comment":{"job":"dayahead:deadline=2d"},"state":{"current":["FAILED"]},
		"time":{"submission":5,"start":6,"elapsed":7,"limit":{"set":true,"number":1}},"used_gres":"gpu:2",
		"tres":{"allocated":[{"type":"gres","name":"gpu","count":1}]}}]}`)
}

// fuzzRead holds whatever is read to History's promises, and to being read again once written.
func fuzzRead(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	o := history.Options{Zone: must(time.LoadLocation("Europe/Oslo"))}
	f.Fuzz(func(t *testing.T, text string) {
		h, err := history.Read(strings.NewReader(text), o)
		if err != nil {
			return
		}
		require.True(t, slices.IsSortedFunc(h.Records, func(a, b model.Record) int { return a.Submitted.Compare(b.Submitted) }))
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(ids(h)))), len(h.Records))
		for _, r := range h.Records {
			require.True(t, r.ID != "" && !r.Submitted.IsZero() && r.GPUs > 0 && r.Runtime > 0 && r.Limit >= 0 && r.Nodes <= r.GPUs, "%+v", r)
		}
		var out strings.Builder
		require.NoError(t, history.Write(&out, h.Records))
		require.Len(t, read(t, out.String(), o).Records, len(h.Records))
	})
}
