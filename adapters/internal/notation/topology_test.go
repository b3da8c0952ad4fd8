package notation_test

import (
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

func TestEveryFormOfATopologyGivesTheSameRacks(t *testing.T) {
	racks := map[string]string{"n1": "s1", "n2": "s1", "n3": "s2"}
	for form := range trees {
		tree, err := notation.ParseTopology(trees[form])
		require.NoError(t, err, form)
		assert.Equal(t, notation.Topology{Rack: racks, Fabric: map[string]string{"s1": "top", "s2": "top"}}, tree, form)

		block, err := notation.ParseTopology(blocks[form])
		require.NoError(t, err, form)
		assert.Equal(t, notation.Topology{Rack: racks, Fabric: map[string]string{}, BlockSize: 2}, block, form)
	}
}

func TestABadTopologyNamesItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"SwitchName=a Nodes=n1\nNodeName=n2":                 `line 2: "NodeName=n2" has no SwitchName or BlockName`,
		"SwitchName=a Nodes=n[1-":                            "line 1: host list",
		"SwitchName=a Nodes=n1\nSwitchName=b Node=n2":        "line 2: switch b has neither Nodes nor Switches",
		"SwitchName=a Switches=b\nSwitchName=b Switches=a":   "loop of switches",
		"- topology: t\n  tree:\n    switches: !tag s":       "a list is not written as one",
		"BlockName=a Nodes=n1\nBlockSizes=many":              "line 2: BlockSizes",
		"- topology: t\n  tree: {switches: [{nodes: n1}]}":   "topology t, entry 1 has no name",
		"- topology: t\n  tree: {switches: [{switch: s, nod": "not a topology.yaml",
	} {
		_, err := notation.ParseTopology(text)
		assert.ErrorContains(t, err, want, text)
	}
}
