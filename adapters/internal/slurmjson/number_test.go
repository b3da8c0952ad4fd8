package slurmjson_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/internal/slurmjson"
)

func TestEverySpellingOfANumber(t *testing.T) {
	eight := slurmjson.Number{Value: 8, Set: true}
	for text, want := range map[string]slurmjson.Number{
		`8`:   eight,
		`"8"`: eight,
		`{"set":true,"infinite":false,"number":8}`: eight,
		`{"number":8}`:                  eight,
		`{"set":false,"number":8}`:      {},
		`4294967294`:                    {},
		`4294967295`:                    {Infinite: true},
		`-1`:                            {Infinite: true},
		`{"set":false,"infinite":true}`: {Infinite: true},
		`null`:                          {Null: true},
		`{"set":true}`:                  {Set: true, Incomplete: `{"set":true}`},
	} {
		var got slurmjson.Number
		require.NoError(t, json.Unmarshal([]byte(text), &got), text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{`"1:00"`, `{"minutes":5}`, `{"set":true,"number":"8"}`, `[8]`, `true`} {
		var shape *json.UnmarshalTypeError
		assert.ErrorAs(t, json.Unmarshal([]byte(text), new(slurmjson.Number)), &shape, text)
	}
}
