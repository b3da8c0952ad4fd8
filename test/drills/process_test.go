//go:build e2e

package drills_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// idIn returns the id of the process that a file names first.
func idIn(t *testing.T, path string) (id int) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	_, err = fmt.Sscan(string(text), &id)
	require.NoError(t, err)
	return id
}

// childrenOf returns, by id, the names of the processes that one has started.
func childrenOf(t *testing.T, parent int) map[int]string {
	t.Helper()
	stats, err := filepath.Glob("/proc/[0-9]*/stat")
	require.NoError(t, err)
	children := map[int]string{}
	for _, path := range stats {
		var child, of int
		var name, state string
		text, _ := os.ReadFile(path) // It may have ended.
		if _, err := fmt.Sscan(string(text), &child, &name, &state, &of); err == nil && of == parent {
			children[child] = strings.Trim(name, "()")
		}
	}
	return children
}
