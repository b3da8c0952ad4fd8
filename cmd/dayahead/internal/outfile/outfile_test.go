package outfile

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABackupLeavesAFileThatAppearsMeanwhile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "copy")
	err := WriteAtomically(path, func(io.Writer) error { return os.WriteFile(path, []byte("another's"), 0o600) })
	assert.ErrorContains(t, err, "already exists")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "another's", string(content))
}
