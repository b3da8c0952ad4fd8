package model

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"dayahead/model/input"
)

// jsonValue is a value of a parsed JSON document that knows its place, so that a fault can name it.
type jsonValue struct {
	value any
	// parent is the object or list that holds the value, or nil for the document itself.
	parent *jsonValue
	// key is the value's key in an object, and index its position in a list.
	key   string
	index int
}

// path returns the value's place, with the id or name of each item on the way: "jobs[1] (train-7).deadline".
func (v *jsonValue) path() string {
	if v.parent == nil {
		return ""
	}
	if _, inObject := v.parent.value.(map[string]any); inObject {
		return strings.TrimPrefix(v.parent.path()+"."+v.key, ".")
	}
	path := fmt.Sprintf("%s[%d]", v.parent.path(), v.index)
	object, _ := v.value.(map[string]any)
	for _, key := range []string{"id", "name"} {
		if name, ok := object[key].(string); ok {
			return fmt.Sprintf("%s (%s)", path, name)
		}
	}
	return path
}

// convertScalar converts a parsed JSON value to the form in which the JSON library reads it as type t. ok says whether
// the value suits the type, and want describes the type for an error message. ok is always false for a type that needs
// an object or a list.
func convertScalar(value any, t reflect.Type) (converted any, want string, ok bool) {
	text, isText := value.(string)
	number, isNumber := value.(float64)
	isWhole := isNumber && number == math.Trunc(number)
	switch t {
	case reflect.TypeFor[time.Time]():
		moment, ok := input.ParseTime(text)
		return moment, "a time with a zone; write 2026-03-03T18:00:00Z", ok
	case reflect.TypeFor[Duration]():
		_, err := time.ParseDuration(text)
		return value, `a duration; write "90m" or "36h"`, err == nil
	}
	switch t.Kind() {
	case reflect.Int, reflect.Int64:
		const largestExact = 1 << 53 // A float64 cannot hold every whole number above it.
		return int64(number), "a whole number", isWhole && math.Abs(number) <= largestExact
	case reflect.Uint64:
		return uint64(number), "a whole number", isWhole
	case reflect.Float64:
		return value, "a number", isNumber
	case reflect.String:
		return value, "text", isText
	case reflect.Bool:
		_, isBool := value.(bool)
		return value, "true or false", isBool
	case reflect.Slice:
		return nil, "a list", false
	}
	return nil, "an object", false
}

// describe names a parsed JSON value for an error message.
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
