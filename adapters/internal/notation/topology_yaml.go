package notation

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"dayahead/internal/excerpt"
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
	Ring struct {
		Rings []struct{ Ring, Nodes string }
	}
	Torus struct {
		Toruses []struct {
			Name, Nodes string
			Regions     []struct{ Nodes string }
		}
	} `yaml:"torus3d"`
	// Flat is true, or has options. It is nil if the key is absent.
	Flat any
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

// parseTopologyYAML reads the topologies of a topology.yaml. It puts the cluster's default first.
func parseTopologyYAML(text string) ([]topologySource, error) {
	if len(text) > maxYAMLBytes {
		return nil, fmt.Errorf("as YAML it may have %d MiB at most; write nodes as ranges, such as n[1-8]",
			maxYAMLBytes>>20)
	}
	if line, err := input.CheckYAML(text); err != nil {
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	all, err := decodeYAML(text)
	if err != nil {
		return nil, fmt.Errorf("not a topology.yaml: %w", err)
	}
	if i := slices.IndexFunc(all, func(t namedTopology) bool { return t.Default }); i > 0 {
		all = slices.Concat(all[i:i+1], all[:i], all[i+1:])
	}
	sources := make([]topologySource, len(all))
	for i, t := range all {
		if sources[i], err = t.source(); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// source returns the topology's entries. "scontrol show topoconf" writes the keys of all kinds, and leaves all but
// one empty.
func (t namedTopology) source() (topologySource, error) {
	source := topologySource{name: t.Name, blockSizes: t.Block.Sizes}
	var kinds []TopologyKind
	add := func(kind TopologyKind, name, nodes, children string) {
		position := fmt.Sprintf("topology %s, entry %d", excerpt.Of(t.Name), len(source.entries)+1)
		source.entries = append(source.entries, topologyEntry{name, nodes, children, position})
		source.kind = kind
		kinds = append(kinds, kind)
	}
	for _, s := range t.Tree.Switches {
		add(Tree, s.Switch, s.Nodes, s.Children)
	}
	for _, b := range t.Block.Blocks {
		add(Blocks, b.Block, b.Nodes, "")
	}
	for _, r := range t.Ring.Rings {
		add(Rings, r.Ring, r.Nodes, "")
	}
	for _, torus := range t.Torus.Toruses {
		nodes := []string{torus.Nodes}
		for _, region := range torus.Regions {
			nodes = append(nodes, region.Nodes)
		}
		add(Toruses, torus.Name, strings.Trim(strings.Join(nodes, ","), ","), "")
	}
	switch {
	case len(kinds) == 0 && t.Flat == nil:
		source.kind = Unknown
	case len(slices.Compact(kinds)) > 1:
		return source, fmt.Errorf("topology %s is both a %s and a %s; it can be only one", excerpt.Of(t.Name), kinds[0], source.kind)
	}
	for _, entry := range source.entries {
		if entry.name == "" {
			return source, fmt.Errorf("%s has no name; give it a switch, block, ring or name key", entry.position)
		}
	}
	return source, nil
}
