package hostlist_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/internal/hostlist"
)

func TestHostListsExpandInOrder(t *testing.T) {
	for list, want := range map[string]string{
		"":                     "",
		"login":                "login",
		"n[8-11]":              "n8 n9 n10 n11",
		"n[008-010,7]":         "n008 n009 n010 n7",
		"r[1-2]n[1,3]-ib,last": "r1n1-ib r1n3-ib r2n1-ib r2n3-ib last",
		"b a,,c\n":             "b a c",
		"switch.2.[1-2]":       "switch.2.1 switch.2.2",
	} {
		hosts, err := hostlist.Expand(list)
		require.NoError(t, err, list)
		assert.Equal(t, want, strings.Join(hosts, " "), list)
	}
}

func TestABadHostListNamesItsFault(t *testing.T) {
	for list, want := range map[string]string{
		"n[1-4":                     "brackets do not match",
		"n1-4]":                     "brackets do not match",
		"n[4-1]":                    `"4-1" is not a number or a rising range`,
		"n[a]":                      `"a" is not a number`,
		"n[]":                       `"" is not a number`,
		"n[1-999999999999]":         "more than 262144 names",
		"a[1-999]b[1-999]c[1-9999]": "more than 262144 names",
	} {
		_, err := hostlist.Expand(list)
		assert.ErrorContains(t, err, want, list)
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("r[1-2]n[01-04,7],login")
	f.Fuzz(func(t *testing.T, list string) {
		if hosts, err := hostlist.Expand(list); err == nil {
			again, err := hostlist.Expand(strings.Join(hosts, ","))
			require.NoError(t, err)
			require.True(t, slices.Equal(hosts, again), "a list of its names expands to other names")
		}
	})
}

func TestPatternsMatchWholeNames(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"gpu01", "gpu01", true},
		{"gpu01", "gpu011", false},
		{"*/gpu[01-04,12]", "east/gpu03", true},
		{"*/gpu[01-04,12]", "east/gpu3", false},
		{"n[8-11]", "n10", true},
		{"n[8-11]", "n08", false},
		{"n[1-2][1-2]", "n21", true},
		{"n[7-3]", "n7", true},
		{"n[7-3]", "n5", false},
		{"a,b", "a", false},
		{"r[1-999999999]n[1-999999999]", "r123456789n987654321", true},
	} {
		require.NoError(t, hostlist.CheckPattern(c.pattern))
		assert.Equal(t, c.want, hostlist.Match(c.pattern, c.name), "%s against %s", c.name, c.pattern)
	}
	for _, pattern := range []string{"", "n[", "n]", "n[]", "n[a]", "n[1-]", "n[1234567890]"} {
		assert.ErrorContains(t, hostlist.CheckPattern(pattern), "not a name or a pattern", pattern)
	}
}

func TestAListMatchesEachOfItsNames(t *testing.T) {
	const list = "r[1-2]n[008-011,7,98-101]-ib"
	names, err := hostlist.Expand(list)
	require.NoError(t, err)
	for _, name := range names {
		assert.True(t, hostlist.MatchAny([]string{"other", list}, name), name)
	}
}

// FuzzMatch holds stars to the standard library's, and a range to matching only digits.
func FuzzMatch(f *testing.F) {
	f.Add("gpu*-ib", "gpu01-ib")
	f.Add("r*n[01-04,7]", "r2n03")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if hostlist.CheckPattern(pattern) != nil || strings.Count(pattern, "*") > 3 || len(name) > 40 || strings.ContainsAny(pattern+name, `/?\`) {
			return
		}
		matched := hostlist.Match(pattern, name)
		if strings.Contains(pattern, "[") {
			require.True(t, !matched || strings.ContainsAny(name, "0123456789"))
		} else if want, err := path.Match(pattern, name); err == nil {
			require.Equal(t, want, matched)
		}
	})
}
