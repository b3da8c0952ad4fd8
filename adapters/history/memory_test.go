package history_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"dayahead/adapters/history"
)

// BenchmarkMemory reports what a stream holds for each job. Every job has a name of its own.
func BenchmarkMemory(b *testing.B) {
	const jobs = 100_000
	var text strings.Builder
	text.WriteString("JobID|User|QOS|Partition|State|Submit|Start|ElapsedRaw|AllocTRES|JobName\n")
	for id := range jobs {
		fmt.Fprintf(&text, "%d|user%d|normal|gpu|COMPLETED|%d|%[3]d|600|gres/gpu:a100=1|train-sweep-run-%[1]d\n", id, id%900, 1772528400+id)
	}
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for b.Loop() {
		before := heap()
		s := must(history.ReadStream(strings.NewReader(text.String()), history.Options{}))
		b.ReportMetric((heap()-before)/jobs, "held-B/job")
		runtime.KeepAlive(s)
	}
}
