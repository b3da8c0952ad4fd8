package notation_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dayahead/adapters/internal/notation"
)

func FuzzParseResources(f *testing.F) {
	f.Add("gpu:a100:3(S:2,4,7),gres/gpu=4,mem=1.5T,shard:8(2/8,0/8)")
	f.Fuzz(func(t *testing.T, text string) {
		list, _ := notation.ParseResources(text)
		for _, r := range list {
			require.GreaterOrEqual(t, r.Count, int64(0))
		}
		require.LessOrEqual(t, list.Distinct().Named("gpu"), list.Named("gpu"))
		require.Equal(t, list.Named("gpu"), list.Sum(notation.Resource.IsGPU)+list.Sum(notation.Resource.IsSlice))
	})
}

func FuzzParseTasks(f *testing.F) {
	f.Add("1-9:2,12%4")
	f.Add("0xF0F")
	f.Fuzz(func(t *testing.T, text string) {
		few, err := notation.ParseTasks(text, 2)
		if err != nil {
			return
		}
		many, err := notation.ParseTasks(text, 50)
		require.NoError(t, err)
		require.NotEmpty(t, few.First)
		require.IsIncreasing(t, many.First)
		require.Equal(t, len(many.First)+many.More, len(few.First)+few.More)
	})
}

func FuzzParseConstraint(f *testing.F) {
	f.Add("a&[b|(c&!d)]", "a c")
	f.Fuzz(func(t *testing.T, text, features string) {
		c, err := notation.ParseConstraint(text)
		if negated, errNegated := notation.ParseConstraint("!(" + text + ")"); err == nil && errNegated == nil {
			require.NotEqual(t, c.Allows(strings.Fields(features)), negated.Allows(strings.Fields(features)))
		}
	})
}

func FuzzTags(f *testing.F) {
	f.Add("see dayahead:deadline=6h, checkpoint=USR1,data;")
	f.Fuzz(func(t *testing.T, comment string) {
		tags, _ := notation.Tags(comment)
		for name, value := range tags {
			require.NotEmpty(t, name)
			require.NotEmpty(t, value)
			require.Contains(t, comment, "="+value)
		}
	})
}

func FuzzParseTopology(f *testing.F) {
	for form := range trees {
		f.Add(trees[form])
		f.Add(blocks[form])
		f.Add(rings[form])
		f.Add(toruses[form])
	}
	f.Fuzz(func(t *testing.T, text string) {
		topologies, _ := notation.ParseTopologies(text)
		for _, topology := range topologies {
			require.Equal(t, topology.Kind == notation.Blocks, len(topology.BlockSizes) > 0)
			for _, size := range topology.BlockSizes {
				require.Positive(t, size)
			}
			for node, rack := range topology.RackOf {
				require.NotEmpty(t, node)
				require.NotEmpty(t, rack)
				require.Equal(t, topology.Kind == notation.Tree, topology.FabricOf[node] != "")
			}
		}
		if !strings.Contains(text, "\r") {
			windows, _ := notation.ParseTopologies(strings.ReplaceAll(text, "\n", "\r\n"))
			require.Equal(t, topologies, windows)
		}
	})
}
