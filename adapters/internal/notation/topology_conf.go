package notation

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"dayahead/internal/excerpt"
)

// spacedEquals matches an equals sign with any blanks beside it.
var spacedEquals = regexp.MustCompile(`[ \t]*=[ \t]*`)

// entryKeys are the keys that name an entry of each kind of topology.
var entryKeys = []struct {
	key  string
	kind TopologyKind
}{{"switchname", Tree}, {"blockname", Blocks}, {"ringname", Rings}, {"torusname", Toruses}}

// parseTopologyConf reads the one topology of topology.conf or of "scontrol show topology". A line that ends in a
// backslash continues on the next.
func parseTopologyConf(text string) ([]topologySource, error) {
	var source topologySource
	var joined strings.Builder // the lines so far that continue each other
	// The added line break ends a last line that has a backslash.
	for i, line := range strings.Split(text+"\n", "\n") {
		line, _, _ = strings.Cut(line, "#")
		line, continued := strings.CutSuffix(strings.TrimSpace(line), `\`)
		joined.WriteString(line)
		if continued {
			continue
		}
		position := fmt.Sprintf("line %d", i+1)
		if err := source.addLine(joined.String(), position); err != nil {
			return nil, fmt.Errorf("%s: %w", position, err)
		}
		joined.Reset()
	}
	return []topologySource{source}, nil
}

// addLine adds what one line says.
func (s *topologySource) addLine(line, position string) error {
	keys := map[string]string{}
	for word := range strings.FieldsSeq(spacedEquals.ReplaceAllString(line, "=")) {
		key, value, _ := strings.Cut(word, "=")
		keys[strings.ToLower(key)] = strings.Trim(strings.TrimPrefix(value, "(null)"), `"`)
	}
	// topology.conf has all sizes on one line, as BlockSizes=4,16. scontrol instead prints a BlockSize on each block's
	// line. There the first line gives the size of a base block, and each AggregatedBlock that of a larger block.
	sizes := keys["blocksizes"]
	if keys["aggregatedblock"] != "" || s.blockSizes == nil {
		sizes = cmp.Or(sizes, keys["blocksize"])
	}
	for word := range strings.FieldsFuncSeq(sizes, func(r rune) bool { return r == ',' }) {
		size, err := strconv.Atoi(word)
		if err != nil {
			return fmt.Errorf("BlockSizes %q is not a list of numbers", excerpt.Of(sizes))
		}
		s.blockSizes = append(s.blockSizes, size)
	}
	// These lines add no entry: a blank one, a block that only joins other blocks, a shape that a torus allows, and the
	// heading that --clusters adds.
	if line == "" || keys["aggregatedblock"]+keys["placementdims"] != "" || strings.HasPrefix(line, "CLUSTER: ") {
		return nil
	}
	_, hasNodes := keys["nodes"]
	_, hasSwitches := keys["switches"]
	for _, entry := range entryKeys {
		name := keys[entry.key]
		switch {
		case name == "":
			continue
		case entry.kind == Tree && !hasNodes && !hasSwitches:
			return fmt.Errorf("switch %s has neither Nodes nor Switches", excerpt.Of(name))
		case s.kind != Flat && s.kind != entry.kind:
			return fmt.Errorf("%s is of a %s topology, and earlier lines are of a %s; for several topologies, give topology.yaml",
				excerpt.Of(name), entry.kind, s.kind)
		}
		s.kind = entry.kind
		s.entries = append(s.entries, topologyEntry{name, keys["nodes"], keys["switches"], position})
		return nil
	}
	if keys["blocksizes"] != "" { // A line with only BlockSizes, which were read above.
		return nil
	}
	return fmt.Errorf(`%q has no SwitchName or BlockName; give topology.conf, topology.yaml or the output of "scontrol show topology"`,
		excerpt.Of(line))
}
