package migrations

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReleasedStepsAreUnchanged(t *testing.T) {
	pins, err := os.ReadFile("testdata/released.sha256")
	require.NoError(t, err)
	require.NotEmpty(t, pins)
	for pin := range strings.Lines(string(pins)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(pin), "  ")
		step, err := Files.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, sum, fmt.Sprintf("%x", sha256.Sum256(step)), "%s is released, and no store would take it again; add a step instead", name)
	}
}

func TestBothDialectsHaveTheSameStepsInARow(t *testing.T) {
	all, err := fs.Glob(Files, "*/*")
	require.NoError(t, err)
	steps, err := fs.Glob(Files, "sqlite/*.up.sql")
	require.NoError(t, err)
	assert.Len(t, all, 2*len(steps))
	for i, step := range steps {
		assert.True(t, strings.HasPrefix(path.Base(step), fmt.Sprintf("%04d_", i+1)), step)
		assert.Contains(t, all, "postgres/"+path.Base(step))
	}
}
