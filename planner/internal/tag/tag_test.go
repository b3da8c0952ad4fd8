package tag

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzTags(f *testing.F) {
	for _, tag := range [][2]string{
		{"deadline", "1d6h"}, {"deadline", "2026-03-03T18:00+02:00"}, {"min_runtime", "4095d2562047h"}, {"gpu_memory", "NaN"},
		{"gpu_memory", "80GiB"}, {"max_racks", "min"}, {"sites", "a+b"}, {"checkpoint", "KILL"}, {"checkpoint", "sigusr1"},
	} {
		f.Add(tag[0], tag[1])
	}
	f.Fuzz(func(t *testing.T, name, value string) {
		var c Values
		if err := c.Set(name, value); err != nil {
			assert.Zero(t, c, "a malformed tag claims nothing")
			return
		}
		assert.True(t, c.Within >= 0 && c.MinRuntime >= 0 && c.MemoryGB >= 0 && c.MaxRacks >= FewestRacks, "%+v", c)
		assert.True(t, c.Deadline.IsZero() || c.Within == 0)
		assert.NotContains(t, append(c.Sites, c.Data...), "")
		_, err := c.Deadline.UTC().MarshalJSON()
		assert.NoError(t, err, "a snapshot can hold it")
		if c.Checkpoint {
			assert.NotRegexp(t, `(?i)KILL|STOP|^9$|^19$`, value)
		}
	})
}
