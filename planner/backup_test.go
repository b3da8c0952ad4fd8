package planner

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func TestAnOlderJournalLeavesTheClusterToTheSwitch(t *testing.T) {
	s := gangAhead(t).beside(all(Autonomous)).until(10 * minute)
	var backup bytes.Buffer
	_, err := Backup(t.Context(), s.store, &backup, s.now)
	require.NoError(t, err)
	known := len(s.applied)
	s.until(50 * minute)
	require.Greater(t, len(s.applied), known, "something is written after the backup")

	s.store = filepath.Join(t.TempDir(), "restored.db")
	_, err = Restore(t.Context(), s.store, &backup, "ada", s.now)
	require.NoError(t, err)
	s.p = s.another()
	written, armed, due := len(s.applied), s.armed, s.switchAt
	s.until(due.Sub(nine))
	assert.Len(t, s.applied, written)
	assert.Equal(t, armed, s.armed)
	assert.Equal(t, due, s.switchAt)

	for _, c := range s.armed {
		c.Old, c.New = c.New, c.Old
		_ = s.Writer.Apply(t.Context(), c) // As the switch does, it passes over a value that has changed.
	}
	s.until(due.Sub(nine) + minute)
	require.Equal(t, model.Steering{}, s.steering("gang"))
	assert.Empty(t, s.journal(func(w Write) bool { return w.InForce }))
	require.NoError(t, s.p.Resume(t.Context(), "ada", s.now))
	require.NoError(t, s.step())
	assert.NotNil(t, s.steering("gang").Reservation, "its levers are Dayahead's again")
}
