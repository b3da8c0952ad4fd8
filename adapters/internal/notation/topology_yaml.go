package notation

import (
	"errors"
	"fmt"
	"slices"

	"github.com/goccy/go-yaml"

	"dayahead/model/input"
)

// namedTopology is an entry of topology.yaml, which Slurm has from 25.05.
type namedTopology struct {
	Name    string `yaml:"topology"`
	Default bool   `yaml:"cluster_default"`
	Tree    struct {
		Switches []struct{ Switch, Children, Nodes string }
	}
	Block struct {
		Sizes  []int `yaml:"block_sizes"`
		Blocks []struct{ Block, Nodes string }
	}
}

// decodeYAML returns the entries of a topology.yaml.
func decodeYAML(text string) (all []namedTopology, err error) {
	defer func() {
		if recover() != nil { // the library panics on a YAML tag, such as !x, where a list belongs
			err = errors.New("a list is not written as one")
		}
	}()
	if err := yaml.Unmarshal([]byte(text), &all); err != nil {
		return nil, errors.New(yaml.FormatError(err, false, false)) // No colours, and no excerpt of the source.
	}
	return all, nil
}

// parseYAMLEntries returns the switches and blocks of a topology.yaml, and the number of nodes in a base block if the
// file says. The file may have several topologies. Those with neither switches nor blocks are ignored. Of the others
// it takes the cluster's default, or else the first.
func parseYAMLEntries(text string) (entries []topologyEntry, blockSize int, err error) {
	if len(text) > maxYAMLBytes {
		return nil, 0, fmt.Errorf("as YAML it may have %d MiB at most; write nodes as ranges, such as n[1-8]",
			maxYAMLBytes>>20)
	}
	if line, err := input.CheckYAML(text); err != nil {
		return nil, 0, fmt.Errorf("line %d: %w", line, err)
	}
	all, err := decodeYAML(text)
	if err != nil {
		return nil, 0, fmt.Errorf("not a topology.yaml: %w", err)
	}
	all = slices.DeleteFunc(all, func(t namedTopology) bool { return len(t.Tree.Switches)+len(t.Block.Blocks) == 0 })
	if len(all) == 0 {
		return nil, 0, nil
	}
	chosen := all[max(0, slices.IndexFunc(all, func(t namedTopology) bool { return t.Default }))]
	for _, s := range chosen.Tree.Switches {
		entries = append(entries, topologyEntry{name: s.Switch, nodes: s.Nodes, children: s.Children})
	}
	for _, b := range chosen.Block.Blocks {
		entries = append(entries, topologyEntry{name: b.Block, nodes: b.Nodes, block: true})
	}
	for i := range entries {
		entries[i].position = fmt.Sprintf("topology %s, entry %d", chosen.Name, i+1)
		if entries[i].name == "" {
			return nil, 0, fmt.Errorf("%s has no name; give it a switch or block key", entries[i].position)
		}
	}
	if len(chosen.Block.Sizes) > 0 {
		blockSize = chosen.Block.Sizes[0]
	}
	return entries, blockSize, nil
}
