package slurmjson

import (
	"encoding/json"
	"strings"
)

// Words is a list that Slurm writes as an array, or as one string with commas. true and false read as one word.
type Words []string

// UnmarshalJSON implements json.Unmarshaler.
func (w *Words) UnmarshalJSON(data []byte) error {
	var joined string
	switch {
	// The condition itself decodes an array into w.
	case data[0] == '[' && json.Unmarshal(data, (*[]string)(w)) == nil:
	case data[0] == 't' || data[0] == 'f':
		*w = Words{string(data)}
	case json.Unmarshal(data, &joined) == nil:
		*w = SplitWords(joined)
	default:
		return UnknownShape(data, w)
	}
	return nil
}

// Joined returns the words with commas between them.
func (w Words) Joined() string { return strings.Join(w, ",") }

// Upper returns the words in capitals. A word with commas in it is split.
func (w Words) Upper() []string { return SplitWords(strings.ToUpper(w.Joined())) }

// SplitWords splits a list at its commas. Empty text gives nil.
func SplitWords(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ",")
}
