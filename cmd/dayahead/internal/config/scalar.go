package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"dayahead/model"
	"dayahead/model/input"
)

// parseScalar reads a single value as the type of its key, whatever it looks like: the name 007 is not the number 7.
// No figure in a configuration may be negative.
func parseScalar(node ast.Node, t reflect.Type) (any, error) {
	text, ok := textOf(node)
	if !ok {
		return nil, errors.New(describe(node) + " stands where one value should; check the indentation and the brackets")
	}
	if t.Kind() == reflect.String {
		return text, nil
	}
	var parsed any
	var want string
	negative := strings.HasPrefix(text, "-")
	switch {
	case t == reflect.TypeFor[time.Time]():
		want = "a time with a zone; write 2026-03-03T18:00:00Z"
		parsed, ok = input.ParseTime(text)
	case t == reflect.TypeFor[model.Duration]():
		want = "a duration; write 30s, 90m, 36h or 2d"
		parsed, ok = input.ParseDuration(text)
	case t.Kind() == reflect.Bool:
		want = "true or false"
		parsed, ok = booleans[strings.ToLower(text)]
	case t.Kind() == reflect.Float64:
		want = "a number; write 1200 or 2.5, without a unit"
		x, err := strconv.ParseFloat(text, 64)
		parsed, ok = x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
	// Any other type is an integer. A negative one skips this case, and is refused below.
	case !negative:
		want = "a whole number"
		n, err := strconv.ParseUint(strings.TrimPrefix(text, "+"), 10, 64)
		parsed, ok = n, err == nil && (t.Kind() == reflect.Uint64 || n <= math.MaxInt32)
	}
	switch {
	case !ok:
		return nil, fmt.Errorf("%s is not %s", describe(node), want)
	case negative:
		return nil, fmt.Errorf("%s is negative; write 0 or more", describe(node))
	}
	return parsed, nil
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// textOf returns the text of a scalar as it is written, or false for a list or a section.
func textOf(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.LiteralNode:
		return strings.TrimSpace(n.Value.Value), true
	case ast.ScalarNode:
		return n.GetToken().Value, true
	}
	return "", false
}

// describeAt is [describe] for a value that stands where a list or a section should. It never repeats a text under
// web.tokens or a Prometheus's headers, which is most likely the secret itself.
func describeAt(path string, node ast.Node) string {
	if _, isText := textOf(node); isText && (strings.HasPrefix(path, "web.tokens") || strings.Contains(path, ".prometheus.header")) {
		return "the text"
	}
	return describe(node)
}

// describe names a value for an error message. It quotes the text only if that cannot be a token, or a URL with a
// password.
func describe(node ast.Node) string {
	text, ok := textOf(node)
	switch {
	case node.Type() == ast.SequenceType:
		return "a list"
	case !ok:
		return "a section"
	case tokenShape.MatchString(text) || strings.Contains(text, "@") || strings.Contains(text, "://") || len(text) > maxQuotedBytes:
		return "the text"
	}
	return strconv.Quote(text)
}
