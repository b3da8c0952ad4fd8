package notation_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/internal/notation"
)

var trees = map[string]string{
	"topology.conf": "# racks\r\nSwitchName=s1 Nodes=n[1-2] # first\r\nswitchname = s2 \\\r\n  nodes=n3\r\nSwitchName=top Switches=s[1-2]",
	"scontrol": `SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-3] Switches=s[1-2]
SwitchName=s1 Level=0 LinkSpeed=1 Nodes=n[1-2]
SwitchName=s2 Level=0 LinkSpeed=1 Nodes=n3`,
	"topology.yaml": `---
- topology: other
  block: {blocks: [{block: b, nodes: n1}]}
- topology: main
  cluster_default: true
  tree:
    switches:
      - switch: top
        children: s[1-2]
      - switch: s1
        nodes: n[1-2]
      - switch: s2
        nodes: n3`,
}

var blocks = map[string]string{
	"topology.conf": "BlockName=s1 Nodes=n[1-2]\nBlockName=s2 Nodes=n3\nBlockSizes=2,4",
	"scontrol": `BlockName=s1 BlockIndex=0 Nodes=n[1-2] BlockSize=2
BlockName=s2 BlockIndex=1 Nodes=n3 BlockSize=2
AggregatedBlock=s[1-2] BlockIndex=2 Nodes=n[1-3] BlockSize=4`,
	"topology.yaml": `- topology: none
  cluster_default: true
  flat: true
- topology: nvl
  block:
    block_sizes: [2, 4]
    blocks:
      - block: s1
        nodes: n[1-2]
      - block: s2
        nodes: n3`,
}

// The forms of rings and toruses are as Slurm 26.05 prints them.
var rings = map[string]string{
	"topology.conf": "RingName=s1 Nodes=n[1-2]\nRingName=s2 Nodes=n3",
	"scontrol":      "RingName=s1 Nodes=n[1-2] RingSize=2\nRingName=s2 Nodes=n3 RingSize=1",
	"topology.yaml": `%YAML 1.1
---
- topology: main
  cluster_default: true
  block: {}
  flat: {}
  ring:
    rings:
    - ring: s1
      nodes: n1,n2
    - ring: s2
      nodes: n3
  torus3d: {}
  tree: {}
...`,
}

var toruses = map[string]string{
	"scontrol": "TorusName=s1 Dims=2x1x1 Nodes=n[1-2]\n  TorusName=s1 PlacementDims=2x1x1(2) Anchors=1\nTorusName=s2 Dims=1x1x1 Nodes=n3",
	"topology.yaml": `- topology: main
  torus3d:
    toruses:
    - {name: s1, dims: {x: 2, y: 1, z: 1}, regions: [{nodes: n1}, {nodes: n2}]}
    - {name: s2, dims: {x: 1, y: 1, z: 1}, nodes: n3}`,
}

func parse(t *testing.T, text string) []notation.Topology {
	t.Helper()
	topologies, err := notation.ParseTopologies(text)
	require.NoError(t, err, text)
	return topologies
}

func TestEveryFormOfATopologyGivesTheSameRacks(t *testing.T) {
	for kind, forms := range map[notation.TopologyKind]map[string]string{
		notation.Tree: trees, notation.Blocks: blocks, notation.Rings: rings, notation.Toruses: toruses,
	} {
		want := notation.Topology{
			Kind:   kind,
			Racks:  []notation.Rack{{Name: "s1", Nodes: []string{"n1", "n2"}}, {Name: "s2", Nodes: []string{"n3"}}},
			RackOf: map[string]string{"n1": "s1", "n2": "s1", "n3": "s2"},
		}
		if kind == notation.Tree {
			want.FabricOf = map[string]string{"n1": "top", "n2": "top", "n3": "top"}
		}
		if kind == notation.Blocks {
			want.BlockSizes = []int{2, 4}
		}
		for form, text := range forms {
			all := parse(t, text)
			got := all[slices.IndexFunc(all, func(topology notation.Topology) bool { return topology.Kind != notation.Flat })]
			got.Name = ""
			assert.Equal(t, want, got, "%s as %s", kind, form)
		}
	}
}

func TestTheDefaultTopologyComesFirst(t *testing.T) {
	var names []string
	for _, topology := range parse(t, trees["topology.yaml"]+"\n- topology: later\n  hypercube: {}\n- topology: plain\n  flat: {alpha_step_rank: true}") {
		names = append(names, topology.Name+":"+string(topology.Kind))
	}
	assert.Equal(t, []string{"main:tree", "other:block", "later:unknown", "plain:"}, names)
}

func TestWithoutBlockSizesEveryDoublingOfTheFirstBlockIsEnforced(t *testing.T) {
	assert.Equal(t, []int{2, 4, 8}, parse(t, "BlockName=none\nBlockName=a Nodes=n[1-2]\nBlockName=b Nodes=n[3-5]")[0].BlockSizes)
}

func TestANodeUnderSeveralTopSwitchesGetsTheLargest(t *testing.T) {
	tree := parse(t, "SwitchName=a Nodes=n1\nSwitchName=b Nodes=n2\nSwitchName=c Nodes=n3\nSwitchName=d Nodes=n[3-4]\n"+
		"SwitchName=some Switches=a\nSwitchName=all Switches=a,b")[0]
	assert.Equal(t, map[string]string{"n1": "all", "n2": "all", "n3": "d", "n4": "d"}, tree.FabricOf)
}

func TestANodeMayNameItsOwnPlace(t *testing.T) {
	all := parse(t, trees["topology.yaml"])
	fields := map[string]string{"n1": "main:s2", "n4": "other:b,main:top:s3"}
	tree := all[0].WithPlaces(fields)
	assert.Equal(t, []notation.Rack{
		{Name: "s1", Nodes: []string{"n2"}}, {Name: "s2", Nodes: []string{"n3", "n1"}}, {Name: "s3", Nodes: []string{"n4"}},
	}, tree.Racks)
	assert.Equal(t, map[string]string{"n1": "top", "n2": "top", "n3": "top", "n4": "top"}, tree.FabricOf)
	assert.Equal(t, map[string]string{"n1": "b", "n4": "b"}, all[1].WithPlaces(fields).RackOf)
	assert.Equal(t, "s1", all[0].RackOf["n1"], "the topology that was read stays as it is")
}

func TestABadTopologyNamesItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"SwitchName=a Nodes=n1\nNodeName=n2":                                           `line 2: "NodeName=n2" has no SwitchName or BlockName`,
		"SwitchName=a Nodes=n[1-":                                                      "line 1: host list",
		"SwitchName=a Nodes=n1\nSwitchName=b Node=n2":                                  "line 2: switch b has neither Nodes nor Switches",
		"SwitchName=a Switches=b\nSwitchName=b Switches=a":                             "loop of switches",
		"- topology: t\n  tree:\n    switches: !tag s":                                 "a list is not written as one",
		"BlockName=a Nodes=n1\nBlockSizes=2,6":                                         "the block size 6 cannot be",
		"BlockName=a Nodes=n1\nBlockSizes=0":                                           "the block size 0 cannot be",
		"BlockName=a Nodes=n1\nSwitchName=s Nodes=n1":                                  "line 2: s is of a tree topology, and earlier lines are of a block",
		"- {topology: t, tree: {switches: [{switch: s}]}, ring: {rings: [{ring: r}]}}": "is both a tree and a ring",
		"BlockName=a Nodes=n1\nBlockSizes=many":                                        "line 2: BlockSizes",
		"- topology: t\n  tree: {switches: [{nodes: n1}]}":                             "topology t, entry 1 has no name",
		"- topology: t\n  tree: {switches: [{switch: s, nod":                           "not a topology.yaml",
	} {
		_, err := notation.ParseTopologies(text)
		assert.ErrorContains(t, err, want, text)
	}
}
