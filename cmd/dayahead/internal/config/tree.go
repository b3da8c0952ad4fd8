package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// value is one value of the file, with its aliases and merge keys (<<) written out. It is a scalar, a list or a section.
//
// The YAML library's own decoder is not used for this. It types a scalar by its looks, so that the name 007 becomes
// the number 7, it keeps no lines, and it merges only the top level of two sections.
type value struct {
	// node is the value in the syntax tree, without its anchor, alias or tag.
	node ast.Node
	// path is where the value stands, such as "clusters[0].name". line is the line of the value, and keyLine that of its key.
	path          string
	line, keyLine int
	// blank is set if nothing, or only null, is written there.
	blank bool
	// items are those of a list, and entries those of a section.
	items   []*value
	entries map[string]*value
	// unmerged is what the file has under this key, if a merge key supplied a value for the key as well. Otherwise it is nil.
	unmerged *value
}

func (v *value) isNull() bool    { return v.node.Type() == ast.NullType }
func (v *value) isList() bool    { return v.node.Type() == ast.SequenceType }
func (v *value) isSection() bool { return v.node.Type() == ast.MappingType }

// treeBuilder turns a syntax tree into values.
type treeBuilder struct {
	faults *faultList
	// anchors has the node of each anchor that was passed so far, by name.
	anchors map[string]ast.Node
	// aliases counts the aliases that were followed.
	aliases int
}

// build returns the value of a node, or nil after a fault. It records the line of each key and item below the node.
// depth is the number of keys and items in the path.
func (b *treeBuilder) build(node ast.Node, path string, depth int) *value {
	if depth > maxDepth {
		return nil // A value further up has the wrong type, and the decoder reports that one.
	}
	v := &value{node: b.resolve(node, path), path: path, line: lineOf(node), keyLine: b.faults.lines[path]}
	v.blank = node.Type() == ast.NullType
	switch resolved := v.node.(type) {
	case nil:
		return nil
	case *ast.SequenceNode:
		for i, item := range resolved.Values {
			itemPath := fmt.Sprintf("%s[%d]", path, i)
			b.faults.lines[itemPath] = lineOf(item)
			if item.Type() == ast.NullType {
				b.faults.add(lineOf(item), itemPath, "the item is empty; fill it in, or remove it")
			} else {
				v.items = append(v.items, b.build(item, itemPath, depth+1))
			}
		}
	case *ast.MappingNode:
		v.entries = b.buildEntries(resolved, path, depth)
	}
	return v
}

// buildEntries returns a section's own entries, laid over those that its merge key supplies.
func (b *treeBuilder) buildEntries(section *ast.MappingNode, path string, depth int) map[string]*value {
	entries := map[string]*value{}
	for _, source := range mergeSources(section) {
		merged := b.build(source, path, depth)
		switch {
		case merged == nil || merged.isNull(): // There is nothing to merge.
		case merged.isSection():
			overlayAll(entries, merged.entries)
		default:
			b.faults.add(merged.line, path, describeAt(path, merged.node)+notASection)
		}
	}
	for _, entry := range section.Values {
		if entry.Key.IsMergeKey() {
			continue
		}
		key := entry.Key.GetToken().Value
		keyPath := strings.TrimPrefix(path+"."+key, ".")
		b.faults.lines[keyPath] = lineOf(entry.Key)
		if own := b.build(entry.Value, keyPath, depth+1); own != nil {
			entries[key] = overlay(entries[key], own)
		}
	}
	return entries
}

// mergeSources returns the sections that a section merges in, weakest first. In "<<: [*a, *b]", a wins over b.
func mergeSources(section *ast.MappingNode) (sources []ast.Node) {
	for _, entry := range section.Values {
		if !entry.Key.IsMergeKey() {
			continue
		}
		listed := []ast.Node{entry.Value}
		if list, ok := entry.Value.(*ast.SequenceNode); ok {
			listed = slices.Clone(list.Values)
		}
		slices.Reverse(listed)
		sources = append(sources, listed...)
	}
	return sources
}

// overlay lays one value over another, which may be nil. Two sections are merged at every depth: {pause: {cost: 1}}
// over {pause: {window: 1h}} has both cost and window. An empty value keeps a section or a list below it.
// Any other value replaces what is below it.
func overlay(below, above *value) *value {
	var result value
	switch {
	case below == nil:
		return above
	case above.isSection() && below.isSection():
		result = *above
		result.entries = maps.Clone(below.entries)
		overlayAll(result.entries, above.entries)
	case above.isNull() && (below.isSection() || below.isList()):
		result = *below
	default:
		return above
	}
	result.unmerged = cmp.Or(above.unmerged, above)
	return &result
}

func overlayAll(below, above map[string]*value) {
	for key, entry := range above {
		below[key] = overlay(below[key], entry)
	}
}

// resolve returns the node behind an anchor, an alias or a standard tag such as !!int. It returns nil after a fault.
func (b *treeBuilder) resolve(node ast.Node, path string) ast.Node {
	switch n := node.(type) {
	case *ast.AnchorNode:
		b.anchors[n.Name.GetToken().Value] = n.Value
		return b.resolve(n.Value, path)
	case *ast.TagNode:
		if !strings.HasPrefix(n.Start.Value, "!!") {
			b.faults.add(lineOf(n), path, "a value that begins with ! needs quotes")
			return nil
		}
		return b.resolve(n.Value, path)
	case *ast.AliasNode:
		b.aliases++
		target, known := b.anchors[n.Value.GetToken().Value]
		switch {
		case !known:
			b.faults.add(lineOf(n), path, "a value that begins with * needs quotes, unless it names an earlier anchor")
			return nil
		case b.aliases > maxAliases:
			b.faults.add(lineOf(n), path, fmt.Sprintf("more than %d aliases were followed; write the values out", maxAliases))
			return nil
		}
		return b.resolve(target, path)
	}
	return node
}
