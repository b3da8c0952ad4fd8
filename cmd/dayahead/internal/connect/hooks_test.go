package connect

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner"
)

// hookedAdapter is a reader and a writer of no known scheduler. Its first proof fails.
type hookedAdapter struct {
	planner.Reader
	planner.Writer
	following, left, settled atomic.Bool
	proofs                   atomic.Int32
}

func (a *hookedAdapter) Follow(ctx context.Context, _ *slog.Logger) {
	a.following.Store(true)
	<-ctx.Done()
	a.following.Store(false)
}

func (a *hookedAdapter) Unproven(model.ActionKind) bool { return true }
func (a *hookedAdapter) Leave(context.Context)          { a.left.Store(true) }

func (a *hookedAdapter) Prove(context.Context) error {
	if a.proofs.Add(1) == 1 {
		return errors.New("refused")
	}
	return nil
}

func (a *hookedAdapter) Settle(context.Context) error {
	a.settled.Store(true)
	return nil
}

func TestAnyAdapterMayHaveHooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, err := planner.New(t.Context(), planner.DefaultConfig(), planner.InMemory)
		require.NoError(t, err)
		defer p.Close()
		adapter := &hookedAdapter{}
		clusters := []planner.Cluster{{Name: "plain"}, {Name: "hooked", Reader: adapter, Writer: adapter}}

		stop := StartBackground(t.Context(), p, clusters, slog.New(slog.DiscardHandler))
		assert.EqualValues(t, 1, adapter.proofs.Load(), "the first proof is tried before the first plan")
		time.Sleep(2 * longestProofRetry)
		assert.EqualValues(t, 2, adapter.proofs.Load(), "a proof is repeated only until it succeeds")
		assert.True(t, adapter.following.Load())
		stop()
		assert.False(t, adapter.following.Load())

		require.NoError(t, Settle(t.Context(), clusters, io.Discard))
		assert.True(t, adapter.settled.Load())
		LeaveFunc(clusters)(t.Context())
		assert.True(t, adapter.left.Load())
	})
}
