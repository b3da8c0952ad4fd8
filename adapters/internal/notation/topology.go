package notation

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"dayahead/internal/excerpt"
	"dayahead/internal/hostlist"
)

const (
	// maxTopologyNames leaves room for scontrol, which lists a node again at each level.
	maxTopologyNames = 4 * hostlist.MaxNames
	maxSwitchLevels  = 100
)

// Topology says which nodes are close to each other. The zero value knows of none.
type Topology struct {
	// Rack gives each node's leaf switch or block.
	Rack map[string]string
	// Fabric gives the top switch above each rack that has one.
	Fabric map[string]string
	// BlockSize is the nodes in a base block, or zero for a tree.
	BlockSize int
}

// unit is a switch or a block.
type unit struct {
	name, nodes, children string
	block                 bool
	// place names the line or entry, for errors.
	place string
}

var (
	yamlTopology = regexp.MustCompile(`(?m)^[\s\-\[{]*"?topology"?\s*:`)
	spacedEquals = regexp.MustCompile(`[ \t]*=[ \t]*`)
)

// ParseTopology reads topology.conf, topology.yaml, or the output of "scontrol show topology" or "show topoconf".
func ParseTopology(text string) (Topology, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	parse := parseConfUnits
	if yamlTopology.MatchString(text) {
		parse = parseYAMLUnits
	}
	units, blockSize, err := parse(text)
	if err != nil {
		return Topology{}, err
	}
	return assemble(units, blockSize)
}

func parseConfUnits(text string) (units []unit, blockSize int, err error) {
	var pending strings.Builder
	for i, line := range strings.Split(text+"\n", "\n") {
		line, _, _ = strings.Cut(line, "#")
		line, continued := strings.CutSuffix(strings.TrimSpace(line), `\`)
		if pending.WriteString(line); continued {
			continue
		}
		line = pending.String()
		pending.Reset()
		keys := map[string]string{}
		for word := range strings.FieldsSeq(spacedEquals.ReplaceAllString(line, "=")) {
			key, value, _ := strings.Cut(word, "=")
			keys[strings.ToLower(key)] = strings.Trim(strings.TrimPrefix(value, "(null)"), `"`)
		}
		u := unit{nodes: keys["nodes"], children: keys["switches"], place: fmt.Sprintf("line %d", i+1)}
		switch {
		case keys["switchname"] != "":
			_, leaf := keys["nodes"]
			if _, inner := keys["switches"]; !leaf && !inner {
				return nil, 0, fmt.Errorf("%s: switch %s has neither Nodes nor Switches", u.place, excerpt.Of(keys["switchname"]))
			}
			u.name = keys["switchname"]
			units = append(units, u)
		case keys["blockname"] != "":
			u.name, u.block = keys["blockname"], true
			units = append(units, u)
			if size, err := strconv.Atoi(keys["blocksize"]); err == nil && blockSize == 0 {
				blockSize = size
			}
		case keys["blocksizes"] != "":
			base, _, _ := strings.Cut(keys["blocksizes"], ",")
			if blockSize, err = strconv.Atoi(base); err != nil {
				return nil, 0, fmt.Errorf("%s: BlockSizes %q is not a list of numbers", u.place, excerpt.Of(keys["blocksizes"]))
			}
		case line == "" || keys["aggregatedblock"] != "" || strings.HasPrefix(line, "CLUSTER: "):
		default:
			return nil, 0, fmt.Errorf(`%s: %q has no SwitchName or BlockName; give topology.conf, topology.yaml or the output of "scontrol show topology"`, u.place, excerpt.Of(line))
		}
	}
	return units, blockSize, nil
}

func assemble(units []unit, blockSize int) (Topology, error) {
	t := Topology{Rack: map[string]string{}, Fabric: map[string]string{}}
	parent := map[string]string{}
	largestBlock, names := 0, 0
	for _, u := range units {
		nodes, errNodes := hostlist.Expand(u.nodes)
		children, errChildren := hostlist.Expand(u.children)
		if err := errors.Join(errNodes, errChildren); err != nil {
			return Topology{}, fmt.Errorf("%s: %w", u.place, err)
		}
		if names += len(nodes) + len(children); names > maxTopologyNames {
			return Topology{}, fmt.Errorf("%s: the host lists up to here have more than %d names", u.place, maxTopologyNames)
		}
		for _, child := range children {
			if parent[child] == "" {
				parent[child] = u.name
			}
		}
		if len(children) > 0 {
			continue // scontrol repeats the nodes of the switches below
		}
		for _, node := range nodes {
			if t.Rack[node] == "" {
				t.Rack[node] = u.name
			}
		}
		if u.block {
			largestBlock = max(largestBlock, len(nodes))
		}
	}
	if t.BlockSize = largestBlock; blockSize > 0 {
		t.BlockSize = min(blockSize, largestBlock)
	}
	for _, u := range units {
		top := u.name
		for steps := 0; parent[top] != ""; steps++ {
			if steps == maxSwitchLevels {
				return Topology{}, fmt.Errorf("%s: switch %s is below a loop of switches, or more than %d levels", u.place, excerpt.Of(u.name), maxSwitchLevels)
			}
			top = parent[top]
		}
		if top != u.name {
			t.Fabric[u.name] = top
		}
	}
	return t, nil
}
