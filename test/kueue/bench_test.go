//go:build e2e

package kueue_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/test/kueuelab"
)

// BenchmarkRead reads 5,000 waiting Workloads and 500 nodes. Loading them takes some minutes. Kueue is
// then stopped, so that the figure is that of the read and the API server alone.
func BenchmarkRead(b *testing.B) {
	const workloads = 5000
	lab := kueuelab.Start(b, "")
	reader := readerOf(lab.Deploy(b, "shadow"))
	lab.Queue(b, "big", "", flavor{Name: "h100", Racks: slices.Repeat([]int{20}, 25)})
	lab.StopKueue(b)
	lab.Kubectl(b, "delete mutatingwebhookconfigurations,validatingwebhookconfigurations --all")
	for i := range workloads {
		lab.Make(b, "workloads", "big", fmt.Sprintf(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: w%d},
  spec: {queueName: q, maximumExecutionTimeSeconds: 3600, podSets: [%s]}}`, i, podSet("main", 1+i%16, fmt.Sprintf("nvidia.com/gpu: %d, cpu: %d", 1<<(i%4), 1+i%11))))
	}
	for b.Loop() {
		state, err := reader.Read(b.Context(), time.Time{})
		require.NoError(b, err)
		require.Len(b, state.Jobs, workloads)
	}
}
