package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func keepsWhereabouts(t *testing.T, location string) {
	s, ctx := open(t, location), t.Context()
	row := Copy{Dataset: "web", Site: "ams", State: CopyRunning, Since: time.Unix(1e9, 0).UTC()}
	require.NoError(t, s.PutCopy(ctx, row))
	row.State, row.Failures, row.Cause = CopyFailed, 2, "disk\x00 full\xff"
	require.NoError(t, s.PutCopy(ctx, row))
	stays, goes := CheckpointOwner{"main", "1", 5}, CheckpointOwner{"main", "1", 6}
	require.NoError(t, s.MoveCheckpoints(ctx, map[CheckpointOwner]string{stays: "fra", goes: "fra"}))
	require.NoError(t, s.MoveCheckpoints(ctx, map[CheckpointOwner]string{stays: "ams", goes: ""}))

	s, row.Cause = open(t, location), "disk full"
	copies, err := s.Copies(ctx)
	require.NoError(t, err)
	assert.Equal(t, []Copy{row}, copies)
	sites, err := s.Checkpoints(ctx)
	require.NoError(t, err)
	assert.Equal(t, map[CheckpointOwner]string{stays: "ams"}, sites)
}
