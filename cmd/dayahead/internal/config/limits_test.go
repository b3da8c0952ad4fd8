package config

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLimitsOfTheFile(t *testing.T) {
	for _, c := range []struct {
		limit int
		want  string
		text  func(n int) string
	}{
		{1 << 20, "dayahead.yaml: it is larger than the limit of 1.0 MiB", func(n int) string { return sample + strings.Repeat("#", n-len(sample)) }},
		{10_000, "more than 10000 aliases", func(n int) string { return "rules: [&a {}" + strings.Repeat(", *a", n) + "]\n" }},
	} {
		_, err := load(t, c.text(c.limit))
		assert.NoError(t, err, c.want)
		_, err = load(t, c.text(c.limit+1))
		assert.ErrorContains(t, err, c.want)
	}
}

// FuzzDecode holds a file that is taken to having a valid policy, and a comment above it to changing nothing.
func FuzzDecode(f *testing.F) {
	f.Add(sample)
	f.Add("gpu_types:\n  a: &x {speed: 1e1}\n  b: {<<: [*x], memory_gb: !!int 2}\nstore: |\n  a.db\nclusters: [{name: k, kueue: {workers: {w: {context: c}}}}]\n")
	f.Add("blocks: [{nodes: [\"n[1-2]*\"], schedule: \"TZ=UTC 0 8 * * *\", duration: 1h}]\nrules: [{tags: {deadline: 2d}, may_rent: no}]\n")
	f.Fuzz(func(t *testing.T, text string) {
		decode := func(text string) (Config, []fault) {
			c, faults := read("f", text)
			return c, faults.list
		}
		text = strings.ReplaceAll(text, "\r", "\n")
		c, faults := decode(text)
		if len(faults) == 0 {
			require.NoError(t, c.Policy.Validate())
			commented, faults := decode("# a title\n\n" + text)
			require.Empty(t, faults)
			require.True(t, reflect.DeepEqual(c, commented))
		}
	})
}
