//go:build gates

// Package gates holds the working tree to the last release's interfaces, and to the recorded figures of
// some short replays. docs/gates.md says how to run the gates, and how to record anew.
package gates

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	record  = flag.Bool("record", false, "write the records in place of checking against them")
	apidiff = flag.String("apidiff", "apidiff", "the path of the apidiff program")
	strict  = flag.Bool("strict", false, "demand the very runs that were recorded")
)

// moduleRoot is the folder of go.mod, as seen from this package.
const moduleRoot = "../.."

// binary is the path of dayahead, built from the working tree.
var binary string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "gates")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "dayahead")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "dayahead/cmd/dayahead").CombinedOutput(); err != nil {
		return fmt.Errorf("building dayahead: %w\n%s", err, out)
	}
	m.Run()
	return nil
}

// dayahead returns a command that runs the binary in dir, with no environment from which to find a cluster.
func dayahead(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + dir, "HOME=" + dir}
	return cmd
}

// output runs a command that must succeed, and returns its standard output.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		require.NoError(t, err, "%s\n%s", cmd, exit.Stderr)
	}
	require.NoError(t, err, "%s", cmd)
	return string(out)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NotEmpty(t, content, path)
	return string(content)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }
