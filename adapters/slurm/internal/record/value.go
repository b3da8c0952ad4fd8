package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Number is a count that may be unset or infinite. Slurm writes it plain, as null, or as {set, infinite, number}.
type Number struct {
	Value         int64
	Set, Infinite bool
	// Null is how 22.05 writes both unset and infinite.
	Null bool
}

// Slurm's own marks for infinite and unset, which leak into plain numbers.
const (
	infinite32 = math.MaxUint32
	unset32    = math.MaxUint32 - 1
)

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case 'n':
		*n = Number{Null: true}
	case '{':
		var wrapped struct {
			Set      *bool
			Infinite bool
			Number   float64
		}
		if json.Unmarshal(data, &wrapped) != nil || wrapped.Set == nil {
			return unknownShape(data, n)
		}
		*n = Number{Infinite: wrapped.Infinite}
		if *wrapped.Set && !wrapped.Infinite {
			*n = Number{Value: int64(min(wrapped.Number, 1<<53)), Set: true}
		}
	default:
		x, err := strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64)
		if err != nil {
			return unknownShape(data, n)
		}
		*n = Number{Infinite: x == -1 || x == infinite32}
		if x >= 0 && x < 1<<53 && x != infinite32 && x != unset32 {
			*n = Number{Value: int64(x), Set: true}
		}
	}
	return nil
}

func (n Number) int() int { return int(max(0, n.Value)) }

// small is for Slurm's 16-bit fields, whose two highest values are marks.
func (n Number) small() int {
	if n.Value >= math.MaxUint16-1 {
		return 0
	}
	return n.int()
}

// time treats zero as unknown, as Slurm does.
func (n Number) time() time.Time {
	if n.Value <= 0 || n.Value >= unset32 {
		return time.Time{}
	}
	return time.Unix(n.Value, 0).UTC()
}

// words is a list that Slurm writes as an array, or as one string with commas.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	var one string
	switch {
	case data[0] == '[' && json.Unmarshal(data, (*[]string)(w)) == nil:
	case data[0] == 't' || data[0] == 'f':
		*w = words{string(data)}
	case json.Unmarshal(data, &one) == nil:
		*w = split(one)
	default:
		return unknownShape(data, w)
	}
	return nil
}

func (w words) joined() string { return strings.Join(w, ",") }

func (w words) upper() []string { return split(strings.ToUpper(w.joined())) }

func split(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ",")
}

// text is a string that remembers whether its key was there at all.
type text struct {
	value   string
	present bool
}

func (t *text) UnmarshalJSON(data []byte) error {
	if t.present = true; json.Unmarshal(data, &t.value) != nil {
		return unknownShape(data, t)
	}
	return nil
}

// unknownShape is of the type to which encoding/json adds the field's name.
func unknownShape(data []byte, target any) error {
	var compact bytes.Buffer
	_ = json.Compact(&compact, data) // the decoder has checked the syntax
	return &json.UnmarshalTypeError{Value: fmt.Sprintf("%.60s", compact.String()), Type: reflect.TypeOf(target)}
}
