package planner

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzTag holds a tag to changing nothing, or to giving values that a snapshot can hold.
func FuzzTag(f *testing.F) {
	for _, tag := range strings.Fields("deadline=2d12h deadline=2026-03-03T18:00Z checkpoint=USR1 rent=no data=a+b sites=any gpu_memory=80GB max_racks=min min_runtime=90m") {
		name, value, _ := strings.Cut(tag, "=")
		f.Add(name, value)
	}
	f.Fuzz(func(t *testing.T, name, value string) {
		var c claims
		if err := c.set(name, value); err != nil {
			require.Zero(t, c)
			return
		}
		require.True(t, c.within >= 0 && c.minRuntime >= 0 && c.memoryGB >= 0 && c.memoryGB <= 1e12 && c.maxRacks >= fewestRacks, "%+v", c)
		require.Equal(t, name == "deadline", (c.within > 0) != !c.deadline.IsZero())
		require.NotContains(t, append(c.data, c.sites...), "")
	})
}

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
