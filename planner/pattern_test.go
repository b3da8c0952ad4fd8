package planner

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzPattern holds stars to the standard library's, and a range to matching only digits.
func FuzzPattern(f *testing.F) {
	f.Add("gpu*-ib", "gpu01-ib")
	f.Add("r*n[01-04,7]", "r2n03")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if checkPattern(pattern) != nil || strings.Count(pattern, "*") > 3 || len(name) > 40 || strings.ContainsAny(pattern+name, `/?\`) {
			return
		}
		matched := matches(pattern, name)
		if strings.Contains(pattern, "[") {
			require.True(t, !matched || strings.ContainsAny(name, "0123456789"))
		} else if want, err := path.Match(pattern, name); err == nil {
			require.Equal(t, want, matched)
		}
	})
}
