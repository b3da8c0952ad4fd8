//go:build gates

package gates

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReleasedGoAPI(t *testing.T) {
	const path = "release/api.txt"
	current := flatten(t, moduleRoot)
	if *record {
		writeFile(t, path, current)
	}
	if changes := incompatibleChanges(t, readFile(t, path), current); changes != "" {
		t.Errorf("the released Go API is broken (Planner_Config stands for planner.Config):\n%s", changes)
	}
}

// incompatibleChanges returns what apidiff finds between two descriptions made by flatten.
func incompatibleChanges(t *testing.T, released, current string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} { // The API may name types of the module's dependencies.
		writeFile(t, filepath.Join(dir, name), readFile(t, filepath.Join(moduleRoot, name)))
	}
	writeFile(t, filepath.Join(dir, "released/api.go"), released)
	writeFile(t, filepath.Join(dir, "current/api.go"), current)
	cmd := exec.CommandContext(t.Context(), *apidiff, "-incompatible", "dayahead/released", "dayahead/current")
	cmd.Dir = dir
	return output(t, cmd)
}

func TestTheAPIGateSeesThroughAliases(t *testing.T) {
	const declarations = `
type Config struct { Tick int; Limits; Pause Pause; hidden string }
type Limits struct{ Calls int }
type Pause struct{ Cost float64 }
type Writer interface{ Write(Config) error }
func (c Config) Validate() error { return nil }
`
	const aliases = `package planner
import "dayahead/planner/internal/settings"
type (Config = settings.Config; Limits = settings.Limits; Pause = settings.Pause; Writer = settings.Writer)
func New(c settings.Config) {}
`
	describe := func(planner, settings string) string {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, "go.mod"), "module dayahead\n\ngo 1.26\n")
		writeFile(t, filepath.Join(dir, "planner/planner.go"), planner)
		writeFile(t, filepath.Join(dir, "planner/internal/settings/settings.go"), "package settings\n"+settings)
		return flatten(t, dir)
	}
	released := describe("package planner\nfunc New(c Config) {}"+declarations, "")
	assert.Empty(t, incompatibleChanges(t, released, describe(aliases, declarations+"func (Config) Added() {}")))

	broken := strings.NewReplacer(
		"Tick int; ", "", "Validate", "Check", "Cost float64", "Cost int", "Calls int", "Calls int; _ []int", "error }\nfunc", "error; Close() }\nfunc",
	).Replace(declarations)
	changes := incompatibleChanges(t, released, describe(aliases, broken))
	for _, want := range []string{
		"Planner_Config.Tick: removed", "Planner_Config.Validate: removed", "Planner_Pause.Cost: changed from float64 to int",
		"Planner_Limits: old is comparable, new is not", "Planner_Writer.Close: added",
	} {
		assert.Contains(t, changes, want)
	}
}
