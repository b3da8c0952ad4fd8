package main

import (
	"go/parser"
	"go/token"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAHeaderPassesOnlyIfItIsTested(t *testing.T) {
	for statement, passes := range map[string]bool{
		"if x > 0 {}":                          true,
		"if err := f(); err != nil {}":         true,
		"if v, ok := m[k]; ok {}":              true,
		"if a, b := f(), g(); a < b {}":        true,
		"if s.count++; s.count > 3 {}":         true,
		"switch n := f(); { case n > 0: }":     true,
		"switch v := f(); v.(type) {}":         true,
		"if all = append(all, x); x > 0 {}":    false,
		"if a, b := f(), g(); a > 0 {}":        false,
		"if delete(m, k); ok {}":               false,
		"if s.count++; s.limit > 3 {}":         false,
		"if x > 0 {} else if y = 1; x == 0 {}": false,
		"switch n = f(); { case m > 0: g(n) }": false,
	} {
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, "p.go", "package p; func _() {"+statement+"}", 0)
		require.NoError(t, err)
		assert.Equal(t, passes, len(checkFile(positions, file)) == 0, statement)
	}
}
