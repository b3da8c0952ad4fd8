package notation_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/internal/notation"
	"dayahead/internal/hostlist"
)

func TestEverySpellingOfResources(t *testing.T) {
	type list = notation.Resources
	eight := list{{Name: "gpu", Type: "h100", Count: 8}}
	for text, want := range map[string]list{
		"gpu:h100:8":                   eight,
		"gres:gpu:h100:8":              eight,
		"gres/gpu:h100:8":              eight,
		"gres/gpu:h100=8":              eight,
		"gpu:h100:no_consume:8":        eight,
		"billing=3,license/x=2,nic:1G": nil,
		"(null)":                       nil,
		"N/A":                          nil,
		"gpu":                          {{Name: "gpu", Count: 1}},
		"gpu:2":                        {{Name: "gpu", Count: 2}},
		"gpu:(null):2":                 {{Name: "gpu", Count: 2}},
		"gres/gpu:a100":                {{Name: "gpu", Type: "a100", Count: 1}},
		"gres/gpu:40gb":                {{Name: "gpu", Type: "40gb", Count: 1}},
		"gpu:3090:2":                   {{Name: "gpu", Type: "3090", Count: 2}},
		"gpu:h200:0(IDX:)":             {{Name: "gpu", Type: "h200", Detail: "IDX:"}},
		"gpu:a100:3(S:2,4,7),nsight:1": {{Name: "gpu", Type: "a100", Count: 3, Detail: "S:2,4,7"}},
		"mem=1.5T,cpu=2K":              {{Name: "mem", Count: 1536 * 1024}, {Name: "cpu", Count: 2048}},
		"mem=2000M,node=2":             {{Name: "mem", Count: 2000}, {Name: "node", Count: 2}},
	} {
		got, err := notation.ParseResources(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"gpu:h100:many", "gres/gpu=-1", "gpu:8(IDX:0-7", "gpu=9999P"} {
		_, err := notation.ParseResources(text)
		assert.ErrorContains(t, err, text)
	}
}

func TestOtherGRESInEverySpelling(t *testing.T) {
	for text, want := range map[string]notation.Resource{
		"gres/tmp:40G":         {Name: "tmp", Count: 40 << 30},
		"gres/tmp:40GiB":       {Name: "tmp", Count: 40 << 30},
		"gres/tmp:40GB":        {Name: "tmp", Count: 40e9},
		"gres/tmp:ssd:1tb":     {Name: "tmp", Type: "ssd", Count: 1e12},
		"nic:100gb:2":          {Name: "nic", Type: "100gb", Count: 2},
		"fs:lustre:no_consume": {Name: "fs", Type: "lustre", Count: 1, NoConsume: true},
	} {
		got, err := notation.ParseOtherGRES(text)
		require.NoError(t, err, text)
		assert.Equal(t, notation.Resources{want}, got, text)
	}
}

func TestSlicesSharesAndRepeatsAreNotGPUs(t *testing.T) {
	for text, want := range map[string]int{
		"gres/gpu=4,gres/gpu:a100=4":                4,
		"gres/gpu=6,gres/gpu:a100=4":                6,
		"gres/gpu=3,gres/gpu:1g.10gb=2":             1,
		"gpu:1g.10gb:7(S:0),gpu:a100_80gb:2":        2,
		"gpu:nvidia_a100_3g.39gb:2,gpu:a1_1g_5gb:1": 0,
		"shard:8,mps:100,gres/gpumem=8G":            0,
	} {
		list, err := notation.ParseResources(text)
		require.NoError(t, err)
		assert.Equal(t, want, list.Distinct().Sum(notation.Resource.IsGPU), text)
	}
	assert.Equal(t, 2, notation.Resource{Name: "shard", Detail: "2/8,0/8,1/8"}.GPUsTouched())
	assert.Zero(t, notation.Resource{Name: "shard", Detail: "IDX:N/A"}.GPUsTouched())
}

func TestArrayTasks(t *testing.T) {
	for text, want := range map[string]notation.Tasks{
		"7":           {First: []int{7}},
		"1-4%1":       {First: []int{1, 2, 3, 4}, Throttle: 1},
		"[0-6:3,10]":  {First: []int{0, 3, 6, 10}},
		"1-4000000:2": {First: []int{1, 3, 5, 7}, More: 1999996},
		"0x1A":        {First: []int{1, 3, 4}},
		"1,5,12...%2": {First: []int{1, 5}, Cut: true, Throttle: 2},
	} {
		got, err := notation.ParseTasks(text, 4)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "4-1", "1-4:0", "1-4%", "1,1", "0xZ", "0x-5", "0x0", "a"} {
		_, err := notation.ParseTasks(text, 4)
		assert.ErrorContains(t, err, "not a list of indices", text)
	}
}

func TestTagsAnywhereInAComment(t *testing.T) {
	both := map[string]string{"deadline": "6h", "checkpoint": "USR1"}
	for comment, want := range map[string]map[string]string{
		"dayahead:deadline=6h,checkpoint=USR1":                     both,
		"for Ann (Dayahead: Deadline=6h, checkpoint=USR1).":        both,
		`{"note":"dayahead:deadline=6h"};dayahead:checkpoint=USR1`: both,
		"dayahead:deadline=2026-03-03T18:00Z, thanks":              {"deadline": "2026-03-03T18:00Z"},
		"/opt/dayahead:x=1 notdayahead:y=2":                        nil,
	} {
		tags, faults := notation.Tags(comment)
		assert.Equal(t, want, tags, comment)
		assert.Empty(t, faults, comment)
	}
	for comment, want := range map[string]string{
		"dayahead:":         "no tag follows",
		"dayahead:deadline": `"deadline" is not of the form name=value`,
		"dayahead:a=1,a=2":  "given twice",
	} {
		_, faults := notation.Tags(comment)
		require.Len(t, faults, 1, comment)
		assert.Contains(t, faults[0], want)
	}
}

func TestConstraints(t *testing.T) {
	nodes := []string{"a", "b", "ab", "bc", "c"} // a feature a letter
	for text, want := range map[string]string{
		"":          "a b ab bc c",
		"a":         "a ab",
		"a&b":       "ab",
		"a,b":       "ab",
		"a | c":     "a ab bc c",
		"a|c&b":     "ab bc",
		"a|(c&b)":   "a ab bc",
		"b&!a":      "b bc",
		"b&[a|c]":   "ab bc",
		"[(a&b)|c]": "ab bc c",
	} {
		c, err := notation.ParseConstraint(text)
		require.NoError(t, err, text)
		var allowed []string
		for _, node := range nodes {
			if c.Allows(strings.Split(node, "")) {
				allowed = append(allowed, node)
			}
		}
		assert.Equal(t, want, strings.Join(allowed, " "), text)
		assert.Equal(t, strings.Contains(text, "["), len(c.Alike) == 2, text)
	}
	for text, want := range map[string]string{
		"[a*2&b*4]": "counts nodes", "a&": "feature is missing", "(a": "not closed", "[a": "not closed", "a)": "out of place",
		"[a|b]&[c|d]": "more than one pair", strings.Repeat("(", 99): "too deeply",
	} {
		_, err := notation.ParseConstraint(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestTheLimitsOfEachNotation(t *testing.T) {
	hosts := func(text string) error { _, err := hostlist.Expand(text); return err }
	constraint := func(text string) error { _, err := notation.ParseConstraint(text); return err }
	topology := func(text string) error { _, err := notation.ParseTopologies(text); return err }
	for _, c := range []struct {
		limit int
		want  string
		parse func(n int) error
	}{
		{262_144, "262144 names", func(n int) error { return hosts(fmt.Sprintf("a,n[2-%d]", n)) }},
		{255, "255 characters", func(n int) error { return hosts(strings.Repeat("n", n-2) + "[9-10]") }},
		{255, "255 characters", func(n int) error { return hosts("[" + strings.Repeat("0", n) + "-9]") }},
		{65_536, "65536 characters", func(n int) error { return constraint(strings.Repeat("a", n)) }},
		{32, "too deeply", func(n int) error { return constraint(strings.Repeat("!", n) + "a") }},
		{4, "line 5: the host lists up to here have more than 1048576 names", func(n int) error {
			return topology(strings.Repeat("SwitchName=s Nodes=n[1-512]x[1-511] Switches=t[1-512]\n", n))
		}},
		{100, "100 levels", func(n int) error {
			var chain strings.Builder
			for i := range n {
				fmt.Fprintf(&chain, "SwitchName=s%d Switches=s%d\n", i, i+1)
			}
			return topology(chain.String() + fmt.Sprintf("SwitchName=s%d Nodes=n", n))
		}},
		{1 << 20, "1 MiB", func(n int) error { return topology("- topology: " + strings.Repeat("t", n-12)) }},
		{98, "line 2: it is nested more than 100", func(n int) error {
			return topology("- topology: t\n  x: " + strings.Repeat("[", n) + strings.Repeat("]", n))
		}},
	} {
		assert.NoError(t, c.parse(c.limit), c.want)
		assert.ErrorContains(t, c.parse(c.limit+1), c.want)
	}
}
