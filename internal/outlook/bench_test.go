package outlook

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/internal/forecast"
	"dayahead/model"
)

// The recorded sites lack the scheduler's settings, so they get age, fair share and preemption here.
func BenchmarkAllForecasts(b *testing.B) {
	for _, name := range []string{"busy-a", "busy-b", "busy-c", "busy-x10"} {
		b.Run(name, func(b *testing.B) {
			file, err := os.Open("../../bench/sites/" + name + ".json.gz")
			require.NoError(b, err)
			defer file.Close()
			text, err := gzip.NewReader(file)
			require.NoError(b, err)
			var site struct {
				At    time.Time
				State model.State
			}
			require.NoError(b, json.NewDecoder(text).Decode(&site))
			for i := range site.State.Jobs {
				site.State.Jobs[i].Billing = site.State.Jobs[i].GPUs
			}
			by := []string{"normal", "high"}
			site.State.Scheduling = model.Scheduling{
				AgeWeight: 2000, MaxAge: 7 * day, FairShareWeight: 10000, UsageHalfLife: 7 * day, BackfillWindow: day,
				Preemptees: []model.Preemptee{{Name: "scavenger", By: by}, {Name: "low", By: by}},
			}
			read := Read{State: &site.State, Now: site.At, RunTimes: new(forecast.Model), Floor: 10 * time.Minute}
			var f Forecaster
			f.Learn(read, nil)
			for range 2500 { // A full correction takes the longest.
				f.correction.add(example{})
			}
			for b.Loop() {
				f.Forecast(read)
			}
		})
	}
}
