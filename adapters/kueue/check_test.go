package kueue

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/object"
)

func TestACronJobThatDoesNotSucceedIsStalled(t *testing.T) {
	now := time.Now()
	ago := func(minutes int) string { return formatTime(now.Add(-time.Duration(minutes) * time.Minute)) }
	stalled := func(created string, succeeded any) bool {
		job, err := object.Decode[cronJob](&kube.Object{Object: map[string]any{
			"metadata": map[string]any{"creationTimestamp": created}, "status": map[string]any{"lastSuccessfulTime": succeeded},
		}})
		require.NoError(t, err)
		return job.stalled(now)
	}
	assert.False(t, stalled(ago(9), nil), "it is new")
	assert.True(t, stalled(ago(11), nil))
	assert.False(t, stalled(ago(60), ago(9)))
	assert.True(t, stalled(ago(60), ago(11)))
}
