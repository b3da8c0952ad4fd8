package model

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"dayahead/model/input"
)

// decoder fills the format's structs from parsed JSON. JSON libraries turn a missing key into a zero,
// and stop at the first fault; this reports every missing or unknown key with the job or pool it is in.
// A key is required unless its tag says omitzero. Null counts as absent.
type decoder struct {
	faults
	document string
	// lenient allows unknown keys, and missing ones but for version and id.
	lenient bool
	keys    map[reflect.Type]map[string]key
}

type key struct {
	field    int
	required bool
}

// step is one link of the path from the top of the document. It is put into words only for a fault.
type step struct {
	parent *step
	key    string
	index  int
	value  any
}

func (s *step) String() string {
	if s == nil {
		return ""
	}
	path := s.parent.String()
	if s.key != "" {
		return strings.TrimPrefix(path+"."+s.key, ".")
	}
	path += fmt.Sprintf("[%d]", s.index)
	object, _ := s.value.(map[string]any)
	for _, k := range []string{"id", "name"} {
		if name, ok := object[k].(string); ok {
			return fmt.Sprintf("%s (%s)", path, name)
		}
	}
	return path
}

func (d *decoder) fault(at *step, format string, args ...any) {
	d.add(cmp.Or(at.String(), d.document), format, args...)
}

func (d *decoder) decode(value any, into reflect.Value, at *step) {
	want := ""
	switch target := into.Addr().Interface().(type) {
	case *time.Time:
		text, _ := value.(string)
		var ok bool
		if *target, ok = input.ParseTime(text); !ok {
			want = "a time with a zone; write 2026-03-03T18:00:00Z"
		}
	case *Duration:
		text, _ := value.(string)
		if target.UnmarshalText([]byte(text)) != nil {
			want = `a duration; write "90m" or "36h"`
		}
	default:
		want = d.decodeKind(value, into, at)
	}
	if want != "" {
		d.fault(at, "%s is not %s", describe(value), want)
	}
}

// decodeKind returns what the value should have been, or "" if it was that.
func (d *decoder) decodeKind(value any, into reflect.Value, at *step) string {
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(value, into.Elem(), at)
	case reflect.Struct, reflect.Map:
		object, ok := value.(map[string]any)
		switch {
		case !ok:
			return "an object"
		case into.Kind() == reflect.Struct:
			d.decodeStruct(object, into, at)
		default:
			d.decodeMap(object, into, at)
		}
	case reflect.Slice:
		list, ok := value.([]any)
		if !ok {
			return "a list"
		}
		into.Set(reflect.MakeSlice(into.Type(), len(list), len(list)))
		for i, item := range list {
			d.decode(item, into.Index(i), &step{parent: at, index: i, value: item})
		}
	case reflect.Int, reflect.Uint64:
		x, ok := value.(float64)
		if !ok || x != math.Trunc(x) || math.Abs(x) > 1<<53 && into.Kind() == reflect.Int {
			return "a whole number"
		}
		into.Set(reflect.ValueOf(x).Convert(into.Type()))
	default:
		if reflect.ValueOf(value).Kind() != into.Kind() {
			return map[reflect.Kind]string{reflect.String: "text", reflect.Bool: "true or false", reflect.Float64: "a number"}[into.Kind()]
		}
		into.Set(reflect.ValueOf(value).Convert(into.Type()))
	}
	return ""
}

func (d *decoder) decodeMap(object map[string]any, into reflect.Value, at *step) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if object[name] != nil {
			item := reflect.New(into.Type().Elem()).Elem()
			d.decode(object[name], item, &step{parent: at, key: name})
			into.SetMapIndex(reflect.ValueOf(name), item)
		}
	}
}

func (d *decoder) decodeStruct(object map[string]any, into reflect.Value, at *step) {
	keys, before := d.keysOf(into.Type()), len(d.faults)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		k, known := keys[name]
		switch {
		case known && object[name] != nil:
			d.decode(object[name], into.Field(k.field), &step{parent: at, key: name})
		case !known && !d.passesOver(name, keys):
			d.fault(at, "unknown key %q%s", name, d.hint(name, maps.Keys(keys)))
		}
	}
	if len(d.faults) > before {
		return // a misspelt key would be reported again as a missing one
	}
	var missing []string
	for name, k := range keys {
		if k.required && object[name] == nil {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		d.fault(at, "missing %s", strings.Join(missing, ", "))
	}
}

// passesOver is false for a key of ours in another letter case, whose value would silently be lost.
func (d *decoder) passesOver(unknown string, keys map[string]key) bool {
	_, ours := keys[strings.ToLower(strings.TrimSpace(unknown))]
	return d.lenient && !ours
}

func (d *decoder) keysOf(t reflect.Type) map[string]key {
	if keys, ok := d.keys[t]; ok {
		return keys
	}
	keys := map[string]key{}
	for i := range t.NumField() {
		name, option, _ := strings.Cut(t.Field(i).Tag.Get("json"), ",")
		if name != "" {
			keys[name] = key{field: i, required: option == "" && (!d.lenient || name == "version" || name == "id")}
		}
	}
	if d.keys == nil {
		d.keys = map[reflect.Type]map[string]key{}
	}
	d.keys[t] = keys
	return keys
}

// describe puts a parsed JSON value into a few words.
func describe(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	case string:
		return fmt.Sprintf("%.60q", value)
	}
	return fmt.Sprint(value)
}
