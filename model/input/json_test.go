package input_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"

	"dayahead/model/input"
)

func TestEachLimitOfJSON(t *testing.T) {
	for _, c := range []struct {
		limits               input.JSONLimits
		within, beyond, want string
	}{
		{input.JSONLimits{Entries: 2}, `{"jobs": [[1, 2], "a,b,\",]"]}`, `{"jobs": [{}, {}, {}]}`, `the list "jobs" has more than 2 entries`},
		{input.JSONLimits{Entries: 1}, `[{"a": 1}]`, `[{"a": 1, "b": 2}]`, "an object has more than 1 entries"},
		{input.JSONLimits{Values: 3}, `{"a": [1, 2]}`, `{"a": [1, 2], "b": 3}`, "more than 3 values"},
		{input.JSONLimits{Objects: 2}, `{"a": {"b": "{\\"}}`, `{"a": "\\", "b": {"c": {}}}`, "more than 2 objects"},
		{input.JSONLimits{Items: 3, ItemLevels: 2}, `{"a": [1, [1, 2, 3]], "b": "c,d"}`, `{"a": [1, 2], "b": "c,d,e"}`, "more than 3 items"},
		{input.JSONLimits{StringBytes: 3}, `["abc",      "d"]`, `["abcd"]`, "a string has more than 3 bytes"},
		{input.JSONLimits{GapBytes: 3}, `[1, "abcdef"]`, `[1,      `, "more than 3 bytes in a row"},
	} {
		text, err := c.limits.ReadAll(iotest.OneByteReader(strings.NewReader(c.within)), 100)
		assert.NoError(t, err, c.want)
		assert.Equal(t, c.within, string(text))
		assert.ErrorContains(t, c.limits.Check([]byte(c.beyond)), c.want)
	}
}

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestJSONIsRefusedBeforeItIsReadInFull(t *testing.T) {
	_, err := input.JSONLimits{Entries: 1000}.ReadAll(io.MultiReader(strings.NewReader("["), endless("1,")), 1<<20)
	assert.ErrorContains(t, err, "a list has more than 1,000 entries")
}
