package slurmjson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
)

// Number is a count that may be unset or infinite. Up to 22.05 Slurm writes a plain number or null, and later
// an object: {"set": true, "infinite": false, "number": 8}. The zero value is unset.
type Number struct {
	// Value is 0 unless Set is true.
	Value         int64
	Set, Infinite bool
	// Null is true if the JSON was null, which is how 22.05 writes both unset and infinite.
	Null bool
	// Incomplete holds the JSON of an object that claims to be set but has no "number". Its Value is 0.
	Incomplete string
}

// Slurm's own marks for infinite and unset in 32 and 16 bits. Some versions write them as plain numbers.
const (
	infinite32 = math.MaxUint32
	unset32    = math.MaxUint32 - 1
	unset16    = math.MaxUint16 - 1
)

// maxExact is the number up to which a float64 holds every whole number.
const maxExact = 1 << 53

// UnmarshalJSON implements json.Unmarshaler. Its error is a [json.UnmarshalTypeError].
func (n *Number) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case 'n': // null
		*n = Number{Null: true}
		return nil
	case '{':
		return n.unmarshalObject(data)
	}
	x, err := strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64)
	if err != nil {
		return UnknownShape(data, n)
	}
	// The number stays unset if it is negative, too large to be exact, or one of Slurm's marks. -1 also means
	// infinite.
	*n = Number{Infinite: x == -1 || x == infinite32}
	if x >= 0 && x < maxExact && x != infinite32 && x != unset32 {
		*n = Number{Value: int64(x), Set: true}
	}
	return nil
}

// unmarshalObject reads {set, infinite, number}. An object with a number and no "set" counts as set.
func (n *Number) unmarshalObject(data []byte) error {
	var object struct {
		Set      *bool
		Infinite bool
		Number   *float64
	}
	if json.Unmarshal(data, &object) != nil || object.Set == nil && object.Number == nil && !object.Infinite {
		return UnknownShape(data, n)
	}
	switch {
	case object.Infinite || object.Set != nil && !*object.Set:
		*n = Number{Infinite: object.Infinite}
	case object.Number == nil:
		*n = Number{Set: true, Incomplete: string(data)}
	default:
		*n = Number{Value: int64(min(*object.Number, maxExact)), Set: true}
	}
	return nil
}

// Int returns the value, or 0 if the number is unset, infinite or negative.
func (n Number) Int() int { return int(max(0, n.Value)) }

// Int16 is Int for a field that has 16 bits in Slurm. The two highest values mark unset and infinite, and give
// 0.
func (n Number) Int16() int {
	if n.Value >= unset16 {
		return 0
	}
	return n.Int()
}

// Int32 is Int for a field that has 32 bits in Slurm. The two highest values mark unset and infinite, and give
// 0.
func (n Number) Int32() int {
	if n.Value >= unset32 {
		return 0
	}
	return n.Int()
}

// Time reads the number as seconds since 1970. Slurm writes 0 for an unknown time, which gives the zero time.
func (n Number) Time() time.Time {
	if n.Int32() == 0 {
		return time.Time{}
	}
	return time.Unix(n.Value, 0).UTC()
}

// UnknownShape returns the error for JSON that target cannot hold. It is of the one type to which encoding/json
// adds the name of the field.
func UnknownShape(data []byte, target any) error {
	var compact bytes.Buffer
	_ = json.Compact(&compact, data) // The decoder has checked the syntax.
	return &json.UnmarshalTypeError{Value: fmt.Sprintf("%.60s", compact.String()), Type: reflect.TypeOf(target)}
}
