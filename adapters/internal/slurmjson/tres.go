package slurmjson

import (
	"fmt"
	"strings"
)

// TRES is a list of trackable resources, such as [{"type": "gres", "name": "gpu:a100", "count": 2}].
type TRES []struct {
	// Type is "cpu", "mem", "node", "gres" and so on. Name is empty unless the type has several kinds.
	Type, Name string
	Count      Number
}

// String gives the list as slurmctld writes it, "cpu=8,gres/gpu:a100=2", without the entries whose count is
// unset.
func (list TRES) String() string {
	var entries []string
	for _, t := range list {
		if t.Count.Set {
			entries = append(entries, fmt.Sprintf("%s=%d", strings.TrimSuffix(t.Type+"/"+t.Name, "/"), t.Count.Value))
		}
	}
	return strings.Join(entries, ",")
}
