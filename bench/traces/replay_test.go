package main

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
)

// BenchmarkPhillyMonth replays the busiest 30 days of Philly on its 2,490 GPUs, under each baseline.
func BenchmarkPhillyMonth(b *testing.B) {
	data := os.Getenv("DAYAHEAD_TESTDATA")
	if data == "" {
		b.Skip("DAYAHEAD_TESTDATA is not set")
	}
	records, err := philly.read(data)
	require.NoError(b, err)
	records = slices.DeleteFunc(busiest(records, 30*day), func(r model.Record) bool { return r.GPUs == 0 || r.Runtime == 0 })
	s, err := sim.OnGPUs(records, 2490)
	require.NoError(b, err)
	for _, policy := range []string{shadow.PolicyScheduler, shadow.PolicyGreedy} {
		b.Run(policy, func(b *testing.B) {
			for b.Loop() {
				ladder, err := shadow.Replay(b.Context(), s, shadow.ReplayOptions{Policies: []string{policy}, Planner: planner.DefaultConfig()})
				require.NoError(b, err)
				require.Empty(b, ladder.Warnings())
			}
		})
	}
}
