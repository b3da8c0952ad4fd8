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

// Topology says which nodes are close to each other. The zero value knows of none.
type Topology struct {
	// Rack gives each node's leaf switch or block.
	Rack map[string]string
	// Fabric gives the top switch above each switch that has one. A leaf switch is a rack.
	Fabric map[string]string
	// BlockSize is the number of nodes in a base block of Slurm's block topology, or zero for a tree.
	BlockSize int
}

// topologyEntry is a switch or a block, as a file gives it.
type topologyEntry struct {
	// nodes and children are host lists. The children are the switches below a switch.
	name, nodes, children string
	block                 bool
	// position names the line or entry, for errors.
	position string
}

var (
	// yamlTopology matches the key "topology:", which only the YAML form has.
	yamlTopology = regexp.MustCompile(`(?m)^[\s\-\[{]*"?topology"?\s*:`)
	// spacedEquals matches an equals sign with any blanks beside it.
	spacedEquals = regexp.MustCompile(`[ \t]*=[ \t]*`)
)

// ParseTopology reads topology.conf, topology.yaml, or the output of "scontrol show topology" or "show topoconf".
func ParseTopology(text string) (Topology, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	parse := parseConfEntries
	if yamlTopology.MatchString(text) {
		parse = parseYAMLEntries
	}
	entries, blockSize, err := parse(text)
	if err != nil {
		return Topology{}, err
	}
	return buildTopology(entries, blockSize)
}

// parseConfEntries returns the switches and blocks of topology.conf or of scontrol's output, and the nodes in a
// base block if the text says. A line that ends in a backslash continues on the next.
func parseConfEntries(text string) (entries []topologyEntry, blockSize int, err error) {
	var joined strings.Builder // the lines so far that continue each other
	// The added line break ends a last line that has a backslash.
	for i, line := range strings.Split(text+"\n", "\n") {
		line, _, _ = strings.Cut(line, "#")
		line, continued := strings.CutSuffix(strings.TrimSpace(line), `\`)
		joined.WriteString(line)
		if continued {
			continue
		}
		line = joined.String()
		joined.Reset()
		keys := map[string]string{}
		for word := range strings.FieldsSeq(spacedEquals.ReplaceAllString(line, "=")) {
			key, value, _ := strings.Cut(word, "=")
			keys[strings.ToLower(key)] = strings.Trim(strings.TrimPrefix(value, "(null)"), `"`)
		}
		entry := topologyEntry{nodes: keys["nodes"], children: keys["switches"], position: fmt.Sprintf("line %d", i+1)}
		switch {
		case keys["switchname"] != "":
			_, hasNodes := keys["nodes"]
			_, hasSwitches := keys["switches"]
			if !hasNodes && !hasSwitches {
				return nil, 0, fmt.Errorf("%s: switch %s has neither Nodes nor Switches",
					entry.position, excerpt.Of(keys["switchname"]))
			}
			entry.name = keys["switchname"]
			entries = append(entries, entry)
		case keys["blockname"] != "":
			entry.name = keys["blockname"]
			entry.block = true
			entries = append(entries, entry)
			if size, err := strconv.Atoi(keys["blocksize"]); err == nil && blockSize == 0 {
				blockSize = size
			}
		case keys["blocksizes"] != "":
			base, _, _ := strings.Cut(keys["blocksizes"], ",")
			if blockSize, err = strconv.Atoi(base); err != nil {
				return nil, 0, fmt.Errorf("%s: BlockSizes %q is not a list of numbers",
					entry.position, excerpt.Of(keys["blocksizes"]))
			}
		// These lines are skipped: a blank one, a block that only joins other blocks, and the heading that --clusters
		// adds.
		case line == "" || keys["aggregatedblock"] != "" || strings.HasPrefix(line, "CLUSTER: "):
		default:
			return nil, 0, fmt.Errorf(`%s: %q has no SwitchName or BlockName; give topology.conf, topology.yaml or the output of "scontrol show topology"`,
				entry.position, excerpt.Of(line))
		}
	}
	return entries, blockSize, nil
}

// buildTopology gives each node its rack, and each switch the top switch above it. Where a node or a switch is
// listed under several switches, the first counts. blockSize is zero if the file gives none.
func buildTopology(entries []topologyEntry, blockSize int) (Topology, error) {
	t := Topology{Rack: map[string]string{}, Fabric: map[string]string{}}
	parent := map[string]string{}
	largestBlock := 0
	nameCount := 0
	for _, entry := range entries {
		nodes, errNodes := hostlist.Expand(entry.nodes)
		children, errChildren := hostlist.Expand(entry.children)
		if err := errors.Join(errNodes, errChildren); err != nil {
			return Topology{}, fmt.Errorf("%s: %w", entry.position, err)
		}
		nameCount += len(nodes) + len(children)
		if nameCount > maxTopologyNames {
			return Topology{}, fmt.Errorf("%s: the host lists up to here have more than %d names",
				entry.position, maxTopologyNames)
		}
		for _, child := range children {
			if parent[child] == "" {
				parent[child] = entry.name
			}
		}
		if len(children) > 0 {
			continue // scontrol repeats the nodes of the switches below
		}
		for _, node := range nodes {
			if t.Rack[node] == "" {
				t.Rack[node] = entry.name
			}
		}
		if entry.block {
			largestBlock = max(largestBlock, len(nodes))
		}
	}
	// Without a stated size, the largest block gives it. A stated size is cut to the largest block, since a gang of up
	// to BlockSize nodes is planned inside one block. That also leaves it zero for a tree, which has no blocks.
	t.BlockSize = largestBlock
	if blockSize > 0 {
		t.BlockSize = min(blockSize, largestBlock)
	}
	for _, entry := range entries {
		top := entry.name
		for steps := 0; parent[top] != ""; steps++ {
			if steps == maxSwitchLevels {
				return Topology{}, fmt.Errorf("%s: switch %s is below a loop of switches, or more than %d levels",
					entry.position, excerpt.Of(entry.name), maxSwitchLevels)
			}
			top = parent[top]
		}
		if top != entry.name {
			t.Fabric[entry.name] = top
		}
	}
	return t, nil
}
