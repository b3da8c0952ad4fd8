package record

import (
	"encoding/json"

	"dayahead/adapters/internal/slurmjson"
)

// Number is a count that may be unset or infinite.
type Number = slurmjson.Number

// words is a list that Slurm writes as an array, or as one string with commas.
type words = slurmjson.Words

// split splits a list at its commas. Empty text gives nil.
func split(list string) []string { return slurmjson.SplitWords(list) }

// optionalString is a string that remembers whether its key was in the JSON at all.
type optionalString struct {
	value   string
	present bool
}

func (t *optionalString) UnmarshalJSON(data []byte) error {
	t.present = true
	if json.Unmarshal(data, &t.value) != nil {
		return slurmjson.UnknownShape(data, t)
	}
	return nil
}
