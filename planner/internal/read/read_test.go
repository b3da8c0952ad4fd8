package read

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/settings"
)

type readerFunc func(endedSince time.Time) (model.State, error)

func (f readerFunc) Read(_ context.Context, endedSince time.Time) (model.State, error) {
	return f(endedSince)
}

// readAll reads some clusters with their ended jobs.
func readAll(t *testing.T, clusters ...adapter.Cluster) ([]model.State, []model.LeftAlone) {
	t.Helper()
	config := settings.DefaultConfig()
	return New(&config, clusters).All(t.Context(), time.Now(), func(string) time.Time { return time.Unix(1, 0) })
}

func TestAReaderThatPanicsLeavesOutOnlyItsCluster(t *testing.T) {
	broken := readerFunc(func(time.Time) (model.State, error) { panic("boom") })
	sound := readerFunc(func(time.Time) (model.State, error) { return model.State{Cluster: "its own name"}, nil })
	states, failed := readAll(t, adapter.Cluster{Name: "ams", Reader: broken}, adapter.Cluster{Name: "fra", Reader: sound})
	assert.Equal(t, []model.State{{Cluster: "fra"}}, states)
	require.Len(t, failed, 1)
	assert.Equal(t, "ams", failed[0].ID)
	assert.Contains(t, failed[0].Reason, "boom")
}

func TestTheFirstErrorIsReportedIfTheReadWithoutEndedJobsFailsToo(t *testing.T) {
	down := readerFunc(func(endedSince time.Time) (model.State, error) {
		if endedSince.IsZero() {
			return model.State{}, errors.New("second")
		}
		return model.State{}, errors.New("first")
	})
	states, failed := readAll(t, adapter.Cluster{Name: "ams", Reader: down})
	assert.Empty(t, states)
	assert.Equal(t, []model.LeftAlone{{Kind: "cluster", ID: "ams", Reason: "first"}}, failed)
}
