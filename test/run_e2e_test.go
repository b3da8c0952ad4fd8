package test_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The script runs in a scratch tree, with a stand-in for go whose first run ends as the case says.
func TestTheEndToEndRunFailsUnlessEveryPackagePasses(t *testing.T) {
	script, err := os.ReadFile("run-e2e")
	require.NoError(t, err)
	for firstRun, passes := range map[string]bool{
		"true":          true,
		"kill -KILL $$": false,
		"echo '--- FAIL: TestOnce'; echo 'signal: killed'; exit 1": false,
	} {
		dir := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(dir, "test"), 0o755))
		for name, text := range map[string]string{
			"test/run-e2e":   string(script),
			"test/kueue-lab": "#!/bin/sh\n",
			"test/x_test.go": "//go:build e2e\nfunc TestKueue\n",
			"go":             "#!/bin/sh\n[ -e ran ] && exit 0\ntouch ran\n" + firstRun + "\n",
		} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
		}
		run := exec.Command("bash", filepath.Join(dir, "test/run-e2e"))
		run.Env = append(os.Environ(), "GO=./go")
		output, err := run.CombinedOutput()
		assert.Equal(t, passes, err == nil, "%s: %s", firstRun, output)
	}
}
