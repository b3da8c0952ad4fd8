package window

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

var zero = time.Date(2026, 3, 3, 0, 0, 0, 0, time.UTC)

func hour(n int) time.Time { return zero.Add(time.Duration(n) * time.Hour) }

// job takes its times in hours from zero.
func job(submitted, started, runtime int) model.Record {
	return model.Record{Submitted: hour(submitted), Started: hour(started), Runtime: time.Duration(runtime) * time.Hour}
}

// export returns some early jobs, and then one job for each hour of two weeks.
func export(early ...model.Record) []model.Record {
	for n := range 14 * 24 {
		early = append(early, job(n, n, 1))
	}
	return early
}

func TestStart(t *testing.T) {
	noStart := model.Record{Submitted: hour(-1000), Runtime: time.Hour}
	for name, c := range map[string]struct {
		records []model.Record
		want    int
	}{
		"a whole history":            {export(), 0},
		"one job":                    {[]model.Record{job(0, 0, 1)}, 0},
		"jobs that were held":        {export(job(-1440, 20, 1), job(-700, 90, 1), job(-30, 2, 1)), 0},
		"jobs that were running":     {export(job(-40, -40, 48), job(-20, -10, 48), job(-9, -9, 12)), 0},
		"a large array that waited":  {export(slices.Repeat([]model.Record{job(-72, 5, 1)}, 1000)...), 0},
		"a stray job without starts": {export(noStart), 0},
		"a quiet weekend":            {export(job(-60, -60, 1), job(-30, -30, 1)), -60},
	} {
		assert.Equal(t, hour(c.want), Start(c.records), name)
	}
}

// A tenth of a small history is less than two jobs.
func TestSeveralStraysAreCutFromASmallHistory(t *testing.T) {
	records := []model.Record{job(-2000, -2000, 1), job(-1400, -1400, 1), job(-900, -900, 1)}
	for day := range 14 {
		records = append(records, job(24*day, 24*day, 22))
	}
	assert.Equal(t, zero, Start(records))
}

func TestBeginRebuildsTheClusterAsItWas(t *testing.T) {
	running := job(-9, -5, 8)
	running.Limit = 10 * time.Hour
	kept, notes := Begin([]model.Record{job(-20, -20, 20), job(-10, 2, 1), running, job(0, 0, 1)}, zero)
	before := zero.Add(-2 * time.Second)
	assert.Equal(t, []model.Record{
		{Submitted: zero.Add(-time.Second), Started: hour(2), Runtime: time.Hour},
		{Submitted: before, Started: before, Runtime: 3 * time.Hour, Limit: 5 * time.Hour},
		job(0, 0, 1),
	}, kept)
	assert.Contains(t, notes[0], "1 running and 1 waiting then are carried over, and 1 that had ended")
}
