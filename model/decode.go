package model

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// strictness says what becomes of unknown and missing keys.
type strictness int

const (
	// strictReading refuses unknown keys, and requires each key unless its tag says omitzero.
	strictReading strictness = iota
	// lenientReading passes over unknown keys, and requires only version and id.
	lenientReading
)

// decodeDocument fills a snapshot or a plan from parsed JSON, which it changes. name is "snapshot" or "plan".
// It returns every fault, each with the job or pool that it is in. Null counts as absent.
//
// The JSON library fills the structs. Left to itself it would stop at the first fault, turn a missing key into
// a zero, and refuse 2.0 for a whole number. So the document is first checked, and put in the form that the library reads.
func decodeDocument[T any](doc map[string]any, into *T, name string, reading strictness) error {
	c := documentChecker{name: name, lenient: reading == lenientReading, fields: map[reflect.Type]map[string]jsonField{}}
	c.check(&jsonValue{value: doc}, reflect.TypeFor[T]())
	if err := c.err(); err != nil {
		return err
	}
	text, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// documentChecker compares parsed JSON with the Go types that it is meant for, and collects the faults.
type documentChecker struct {
	firstFaults
	// name is the place of a fault at the top of the document.
	name    string
	lenient bool
	// fields is the cache of [documentChecker.fieldsOf].
	fields map[reflect.Type]map[string]jsonField
}

// jsonField is what a struct wants under one key.
type jsonField struct {
	goType   reflect.Type
	required bool
}

func (c *documentChecker) addAt(v *jsonValue, format string, args ...any) {
	where := c.name
	if !c.isFull() {
		where = cmp.Or(v.path(), c.name)
	}
	c.add(where, format, args...)
}

// check records what keeps a value from being of a type. It returns the value in the form that the JSON library reads.
func (c *documentChecker) check(v *jsonValue, t reflect.Type) any {
	object, isObject := v.value.(map[string]any)
	list, isList := v.value.([]any)
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return c.check(v, t.Elem())
	case kind == reflect.Struct && isObject && t != reflect.TypeFor[time.Time]():
		c.checkStruct(v, object, c.fieldsOf(t))
	case kind == reflect.Map && isObject:
		maps.DeleteFunc(object, func(_ string, value any) bool { return value == nil })
		for _, key := range slices.Sorted(maps.Keys(object)) {
			object[key] = c.check(&jsonValue{value: object[key], parent: v, key: key}, t.Elem())
		}
	case kind == reflect.Slice && isList:
		for i, item := range list {
			list[i] = c.check(&jsonValue{value: item, parent: v, index: i}, t.Elem())
		}
	default:
		converted, want, ok := convertScalar(v.value, t)
		if ok {
			return converted
		}
		c.addAt(v, "%s is not %s", describe(v.value), want)
	}
	return v.value
}

// checkStruct checks an object's keys and values. It removes the keys that are unknown or null.
func (c *documentChecker) checkStruct(v *jsonValue, object map[string]any, fields map[string]jsonField) {
	before := len(c.faults)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		field, known := fields[key]
		if known && object[key] != nil {
			object[key] = c.check(&jsonValue{value: object[key], parent: v, key: key}, field.goType)
			continue
		}
		delete(object, key)
		// Even a lenient reading refuses a known key in another letter case, whose value would silently be lost.
		_, nearlyKnown := fields[strings.ToLower(strings.TrimSpace(key))]
		if !known && (nearlyKnown || !c.lenient) {
			c.addAt(v, "unknown key %q%s", key, c.hint(key, maps.Keys(fields)))
		}
	}
	if len(c.faults) > before {
		return // A misspelt key would be reported again as a missing one.
	}
	var missing []string
	for key, field := range fields {
		if field.required && object[key] == nil {
			missing = append(missing, key)
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		c.addAt(v, "missing %s", strings.Join(missing, ", "))
	}
}

// fieldsOf returns the fields of a struct, by their keys in JSON.
func (c *documentChecker) fieldsOf(t reflect.Type) map[string]jsonField {
	if fields, ok := c.fields[t]; ok {
		return fields
	}
	fields := map[string]jsonField{}
	for field := range t.Fields() {
		if key, option, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			// A tag without an option has no omitzero.
			required := option == "" && (!c.lenient || key == "version" || key == "id")
			fields[key] = jsonField{goType: field.Type, required: required}
		}
	}
	c.fields[t] = fields
	return fields
}
