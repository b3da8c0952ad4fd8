//go:build e2e

package test_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/adapters/kueue"
	"dayahead/test/kueuelab"
)

func TestKueueObeysTheSameLevers(t *testing.T) {
	t.Parallel()
	lab := kueuelab.Start(t, "")
	kubeconfig := lab.Deploy(t, "steering")
	q := lab.Queue(t, "contract", "", kueuelab.Flavor{Name: "8xh100", Nodes: h100}, kueuelab.Flavor{Name: "8xa100", Nodes: []string{"r2n1", "r2n2", "r2n3", "r2n4"}})
	contract(t, func(t *testing.T, orders ...order) *stage {
		lab.Kubectl(t, "delete jobs --all --namespace contract")
		kueuelab.Eventually(t, "an empty queue", func() bool {
			return len(q.Workloads(t))+len(kueuelab.List[kueuelab.Object](t, lab, "pods", q.Name)) == 0
		})
		s := &stage{hand: steerKueue(t, kubeconfig), id: map[string]string{}}
		s.now, s.tick = func() time.Time { return in(0) }, func() { time.Sleep(500 * time.Millisecond) }
		s.end = func(name string) { q.End(t, name) }
		for _, o := range orders {
			job := kueuelab.Job{Name: o.name, Pods: o.nodes, Limit: o.limit}
			if o.gpuType != "" {
				job.Selector = "lab/flavor: 8x" + o.gpuType
			}
			if o.checkpoints {
				job.Tags = "dayahead/checkpoint: 'yes'"
			}
			q.Submit(t, job)
			if s.id[o.name] = q.Name + "/" + o.name; o.checkpoints {
				q.AwaitPods(t, o.name, o.nodes)
			}
		}
		return s
	})
}

// steerKueue returns a hand on a cluster, whose actions are followed through until the test ends.
func steerKueue(t *testing.T, kubeconfig string) *hand {
	t.Helper()
	reader := kueue.NewReader(kueue.Options{Name: "site1", Access: kueue.Access{Kubeconfig: kubeconfig}})
	writer, err := kueue.NewWriter(reader, kueue.WriterOptions{Checkpoint: 4 * time.Second})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var following sync.WaitGroup
	following.Go(func() { reader.Follow(ctx, slog.New(slog.NewTextHandler(t.Output(), nil))) })
	t.Cleanup(func() {
		stop()
		following.Wait()
	})
	return &hand{t: t, reader: reader, levers: writer}
}
