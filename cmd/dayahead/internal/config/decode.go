package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"
)

// decoder lays a file over the defaults. The YAML library's own would stop at the first fault, round
// 1.5 to 1, drop a class's other figures when one is set, and not tell the line of a value afterwards.
type decoder struct {
	file   string
	faults []fault
	// lines gives the line of each path that the file has, such as "clusters[0].name".
	lines   map[string]int
	anchors map[string]ast.Node
	// openLine is the last line if it has no end, as in a file that is cut off.
	openLine int
	// aliases counts those that were followed, to end a loop through an anchor whose name is used twice.
	aliases int
}

func newDecoder(file string) *decoder {
	return &decoder{file: file, lines: map[string]int{}, anchors: map[string]ast.Node{}}
}

func (d *decoder) decode(node ast.Node, into reflect.Value, path string) {
	line := lineOf(node)
	if node = d.resolve(node, path); node == nil {
		return
	}
	_, isTime := reflect.TypeAssert[time.Time](into)
	section := !isTime && slices.Contains([]reflect.Kind{reflect.Struct, reflect.Map, reflect.Slice}, into.Kind())
	switch {
	case node.Type() == ast.NullType:
		// A section may have all its entries commented out.
		if !section || d.lines[path] == d.openLine {
			d.fault(d.lines[path], path, "it has no value; give one, or remove the line")
		}
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(node, into.Elem(), path)
	case !section:
		if err := setScalar(node, into); err != nil {
			d.fault(line, path, err.Error())
		}
	case into.Kind() == reflect.Slice:
		d.decodeList(node, into, path)
	default:
		d.decodeSection(node, into, path)
	}
}

// resolve looks through anchors, aliases and tags. It returns nil after a fault.
func (d *decoder) resolve(node ast.Node, path string) ast.Node {
	const mostAliases = 10_000
	switch n := node.(type) {
	case *ast.AnchorNode:
		d.anchors[n.Name.GetToken().Value] = n.Value
		return d.resolve(n.Value, path)
	case *ast.TagNode:
		if !strings.HasPrefix(n.Start.Value, "!!") {
			d.fault(lineOf(n), path, "a value that begins with ! needs quotes")
			return nil
		}
		return d.resolve(n.Value, path)
	case *ast.AliasNode:
		target, known := d.anchors[n.Value.GetToken().Value]
		switch d.aliases++; {
		case !known:
			d.fault(lineOf(n), path, "a value that begins with * needs quotes, unless it names an earlier anchor")
			return nil
		case d.aliases > mostAliases:
			d.fault(lineOf(n), path, fmt.Sprintf("more than %d aliases were followed; write the values out", mostAliases))
			return nil
		}
		return d.resolve(target, path)
	}
	return node
}

func (d *decoder) decodeList(node ast.Node, into reflect.Value, path string) {
	list, ok := node.(*ast.SequenceNode)
	if !ok {
		d.fault(lineOf(node), path, describeAt(path, node)+` is not a list; write [a, b], or begin each item with "- "`)
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(list.Values), len(list.Values)))
	for i, item := range list.Values {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		d.lines[itemPath] = lineOf(item)
		if item.Type() == ast.NullType {
			d.fault(lineOf(item), itemPath, "the item is empty; fill it in, or remove it")
			continue
		}
		d.decode(item, into.Index(i), itemPath)
	}
}

// decodeSection fills a struct or a map, and keeps what the section does not mention.
func (d *decoder) decodeSection(node ast.Node, into reflect.Value, path string) {
	section, ok := node.(*ast.MappingNode)
	if !ok {
		d.fault(lineOf(node), path, describeAt(path, node)+" is not a section; write lines of key: value")
		return
	}
	for _, entry := range section.Values {
		if entry.Key.IsMergeKey() {
			d.merge(entry.Value, into, path)
		}
	}
	for _, entry := range section.Values {
		if entry.Key.IsMergeKey() {
			continue
		}
		key := entry.Key.GetToken().Value
		keyPath := strings.TrimPrefix(path+"."+key, ".")
		d.lines[keyPath] = lineOf(entry.Key)
		if into.Kind() == reflect.Map {
			d.decodeEntry(entry.Value, into, key, keyPath)
		} else if field, known := keysOf(into.Type())[key]; known {
			d.decode(entry.Value, into.FieldByIndex(field), keyPath)
		} else {
			d.fault(lineOf(entry.Key), path, fmt.Sprintf("unknown key %q; %s", key, suggest(key, slices.Sorted(maps.Keys(keysOf(into.Type()))))))
		}
	}
}

// merge follows YAML's << key, under which the first of several sections wins.
func (d *decoder) merge(node ast.Node, into reflect.Value, path string) {
	sections := []ast.Node{node}
	if list, ok := node.(*ast.SequenceNode); ok {
		sections = list.Values
	}
	for _, section := range slices.Backward(sections) {
		d.decode(section, into, path)
	}
}

func (d *decoder) decodeEntry(node ast.Node, into reflect.Value, key, path string) {
	if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	if node.Type() == ast.NullType {
		d.fault(d.lines[path], path, "it has no value; give one, or remove the line")
		return
	}
	value := reflect.New(into.Type().Elem()).Elem()
	if before := into.MapIndex(reflect.ValueOf(key)); before.IsValid() {
		value.Set(before)
	}
	d.decode(node, value, path)
	into.SetMapIndex(reflect.ValueOf(key), value)
}

// keysOf returns the index of a struct's field for each key.
func keysOf(t reflect.Type) map[string][]int {
	keys := map[string][]int{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys[key] = field.Index
		}
	}
	return keys
}
