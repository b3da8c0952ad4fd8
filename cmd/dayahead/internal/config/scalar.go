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

// setScalar reads a value by the type of its key, not by its looks: the name 007 is not the number 7.
// No figure in a configuration may be negative.
func setScalar(node ast.Node, into reflect.Value) error {
	text, ok := textOf(node)
	if !ok {
		return errors.New(describe(node) + " stands where one value should; check the indentation and the brackets")
	}
	if into.Kind() == reflect.String {
		into.SetString(text)
		return nil
	}
	want, negative := "", strings.HasPrefix(text, "-")
	switch target := into.Addr().Interface().(type) {
	case *time.Time:
		if *target, ok = input.ParseTime(text); !ok {
			want = "a time with a zone; write 2026-03-03T18:00:00Z"
		}
	case *model.Duration:
		if target.UnmarshalText([]byte(text)) != nil {
			want = "a duration; write 30s, 90m or 36h"
		}
	case *bool:
		if *target, ok = truths[strings.ToLower(text)]; !ok {
			want = "true or false"
		}
	case *float64:
		x, err := strconv.ParseFloat(text, 64)
		if *target = x; err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			want = "a number; write 1200 or 2.5, without a unit"
		}
	default:
		if !negative && !setWhole(text, into) {
			want = "a whole number"
		}
	}
	switch {
	case want != "":
		return fmt.Errorf("%s is not %s", describe(node), want)
	case negative:
		return fmt.Errorf("%s is negative; write 0 or more", describe(node))
	}
	return nil
}

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func setWhole(text string, into reflect.Value) bool {
	n, err := strconv.ParseUint(strings.TrimPrefix(text, "+"), 10, 64)
	switch {
	case err == nil && into.CanUint():
		into.SetUint(n)
	case err == nil && into.CanInt() && n <= math.MaxInt32:
		into.SetInt(int64(n))
	default:
		return false
	}
	return true
}

func textOf(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.LiteralNode:
		return strings.TrimSpace(n.Value.Value), true
	case ast.ScalarNode:
		return n.GetToken().Value, true
	}
	return "", false
}

// describeAt is describe for where a list or a section should be. Under web.tokens, a text is most likely the token.
func describeAt(path string, node ast.Node) string {
	if _, isText := textOf(node); isText && strings.HasPrefix(path, "web.tokens") {
		return "the text"
	}
	return describe(node)
}

// describe puts a node into a few words, none of which can be a secret.
func describe(node ast.Node) string {
	text, ok := textOf(node)
	switch {
	case node.Type() == ast.SequenceType:
		return "a list"
	case !ok:
		return "a section"
	case tokenShape.MatchString(text) || strings.Contains(text, "@") || strings.Contains(text, "://") || len(text) > 40:
		return "the text"
	}
	return strconv.Quote(text)
}
