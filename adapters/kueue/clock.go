package kueue

import (
	"maps"
	"slices"

	"dayahead/adapters/internal/skew"
)

// clockWarnings warns of each API server whose clock differed too much from this machine's at its last answer.
func (r *Reader) clockWarnings() []string {
	warnings := skew.Warnings(r.home.ClockAhead())
	for _, name := range slices.Sorted(maps.Keys(r.workers)) {
		for _, text := range skew.Warnings(r.workers[name].ClockAhead()) {
			warnings = append(warnings, "worker "+name+": "+text)
		}
	}
	return warnings
}
