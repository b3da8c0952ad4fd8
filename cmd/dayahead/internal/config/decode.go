package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/go-viper/mapstructure/v2"
	"github.com/goccy/go-yaml/ast"

	"dayahead/model"
)

const (
	notASection = " is not a section; write lines of key: value"
	notAList    = ` is not a list; write [a, b], or begin each item with "- "`
	noValue     = "it has no value; give one, or remove the line"
)

// decodeFile lays the text of a file over a configuration, which keeps what the file does not mention.
// It records every fault, and not only the first.
func decodeFile(text string, into *Config, faults *faultList) {
	document := parseDocument(text, faults)
	if document == nil {
		return
	}
	builder := treeBuilder{faults: faults, anchors: map[string]ast.Node{}}
	d := decoder{faults: faults, defaultClasses: maps.Clone(into.Policy.Classes)}
	library, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: into, TagName: "json", Squash: true, IgnoreUntaggedFields: true, DecodeHook: d.convert,
		MatchName: func(key, field string) bool { return key == field },
	})
	if err == nil {
		err = library.Decode(builder.build(document, "", 0)) // The root has an empty path, and depth 0.
	}
	faults.addAt("", err)
}

// decoder checks each value of the file against the field that the mapstructure library is about to put it in.
type decoder struct {
	faults *faultList
	// defaultClasses are the job classes, with their prices, before the file is read.
	defaultClasses map[string]model.Class
}

// convert is the library's hook. It turns a [value] into what the library can store in a field. For a wrong value it
// records a fault and returns nil, which makes the library leave the field as it is and go on.
func (d decoder) convert(from, field reflect.Value) (any, error) {
	v, ok := reflect.TypeAssert[*value](from)
	if !ok {
		return from.Interface(), nil // the key of a map
	}
	if class, ok := reflect.TypeAssert[*model.Class](field.Addr()); ok {
		// The library begins each entry of a map at zero, but a class keeps the prices that the file leaves out.
		*class = d.defaultClasses[strings.TrimPrefix(v.path, "policy.classes.")]
	}
	kind := field.Kind()
	if kind == reflect.Pointer {
		// An optional section, such as kueue, replaces one that a YAML merge key (<<) supplies, so take the value as it
		// was before the merge. The library calls the hook again for what the pointer leads to.
		v = cmp.Or(v.unmerged, v)
	}
	wantsSection := kind == reflect.Map || kind == reflect.Struct && field.Type() != reflect.TypeFor[time.Time]()
	switch {
	case v.isNull():
		// A list or a section may have all its entries commented out, unless the file seems cut off after its key.
		if !wantsSection && kind != reflect.Slice || v.keyLine == d.faults.unfinishedLine {
			d.faults.add(v.keyLine, v.path, noValue)
		}
	case kind == reflect.Pointer:
		return v, nil
	case kind == reflect.Slice && v.isList():
		field.SetZero() // A list replaces its default. The library would lay item over item.
		return append([]*value{}, v.items...), nil
	case kind == reflect.Slice:
		d.faults.add(lineOf(v.node), v.path, describeAt(v.path, v.node)+notAList)
	case wantsSection && !v.isSection():
		d.faults.add(lineOf(v.node), v.path, describeAt(v.path, v.node)+notASection)
	case wantsSection && len(v.entries) > 0:
		return d.checkEntries(v, field.Type()), nil
	case !wantsSection:
		scalar, err := parseScalar(v.node, field.Type())
		if err == nil {
			return scalar, nil
		}
		d.faults.add(v.line, v.path, err.Error())
	}
	return nil, nil
}

// checkEntries records the keys of a section that a struct does not have, or the names in a map that have no value.
// It returns the other entries.
func (d decoder) checkEntries(section *value, t reflect.Type) map[string]*value {
	var known []string
	if t.Kind() == reflect.Struct {
		known = slices.Sorted(maps.Keys(keysOf(t)))
	}
	valid := map[string]*value{}
	for key, entry := range section.entries {
		switch {
		case t.Kind() == reflect.Map && entry.blank:
			d.faults.add(entry.keyLine, entry.path, noValue)
		case t.Kind() == reflect.Struct && !slices.Contains(known, key):
			d.faults.add(entry.keyLine, section.path, fmt.Sprintf("unknown key %q; %s", key, suggest(key, known)))
		default:
			valid[key] = entry
		}
	}
	return valid
}

// keysOf returns, for each key of a struct, the index of its field.
func keysOf(t reflect.Type) map[string][]int {
	keys := map[string][]int{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys[key] = field.Index
		}
	}
	return keys
}

// suggest returns the advice for an unknown key: the known key that it may be a typo of, or else all known keys.
func suggest(key string, known []string) string {
	key = strings.ToLower(key)
	if key == "token" || key == "jwt" {
		return "a token does not belong in this file; name its place with token_file or token_env, under slurm or prometheus"
	}
	if key == "password" {
		return "a password does not belong in this file; name its place with password_file or password_env, under prometheus"
	}
	best := ""
	least := min(maxTypos, len(key)/2) + 1
	for _, k := range known {
		if distance := levenshtein.ComputeDistance(key, k); distance < least {
			best, least = k, distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "the keys here are " + strings.Join(known, ", ")
}
