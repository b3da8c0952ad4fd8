package lever

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A real controller cannot be made to miss exactly one call, so squeue is a stand-in.
func TestTheSwitchAsksAgainAfterATimeout(t *testing.T) {
	dir := t.TempDir()
	squeue := "#!/bin/sh\n[ -e missed ] && echo 5 && exit\n: >missed\nexit 1\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "squeue"), []byte(squeue), 0o700))
	sh := exec.CommandContext(t.Context(), "/bin/sh", "-c", undoFunctions+"id=1; is Nice 5")
	sh.Dir, sh.Env = dir, []string{"PATH=" + dir}
	assert.NoError(t, sh.Run())
}
