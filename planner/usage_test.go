package planner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

// addingMeter adds an idle GPU-hour to the first job at each call, unless it has a fault.
type addingMeter struct{ fault func() error }

func (m *addingMeter) Measure(_ context.Context, state *model.State, now time.Time) ([]*model.Use, error) {
	if m.fault != nil {
		return nil, m.fault()
	}
	use := model.Use{Source: "prometheus", Until: now, Measured: 1, Idle: &model.Idle{GPUs: 8, For: model.Duration(30 * minute)}}
	if earlier := state.Jobs[0].Use; earlier != nil {
		use.Measured += earlier.Measured
	}
	return []*model.Use{&use}, nil
}

func TestUseAddsUpOverCyclesFailuresAndRestarts(t *testing.T) {
	l := newLab("main").pool("gpu", "a100", 2).job("1", running(hour, "gpu0"), limit(day)).job("2", running(hour, "gpu1"), limit(day))
	meter, store := &addingMeter{}, filepath.Join(t.TempDir(), "store.db")
	open := func() *Planner {
		p, err := New(t.Context(), quickConfig(), store, Cluster{Name: "main", Reader: l, Meter: meter})
		require.NoError(t, err)
		return p
	}
	p := open()
	usageOf := func(id string) *JobUsage {
		x, err := p.Why(t.Context(), id)
		require.NoError(t, err)
		return x.Usage
	}
	step(t, p, 0)
	assert.Equal(t, []Finding{{Kind: IdleGPUs, Text: "8 of its 8 GPUs did nothing for at least 30m", At: nine}}, usageOf("1").Findings)
	assert.Nil(t, usageOf("2").Used, "what is not measured is not zero")

	for i, fault := range []func() error{func() error { return errors.New("refused") }, func() error { panic("refused") }} {
		meter.fault = fault
		c := step(t, p, time.Duration(i+1)*hour)
		assert.True(t, c.Planned)
		assert.Regexp(t, "use of its GPUs is not known in full: .*refused", strings.Join(c.Warnings, "\n"))
		assert.Equal(t, &model.Use{Source: "prometheus", Until: nine, Measured: 1}, usageOf("1").Used)
	}
	require.NoError(t, p.Close())

	meter.fault, p = nil, open()
	step(t, p, 3*hour)
	assert.InDelta(t, 2, usageOf("1").Used.Measured, 0)
	l.Jobs[0].Started = nine.Add(3 * hour)
	step(t, p, 4*hour)
	assert.InDelta(t, 1, usageOf("1").Used.Measured, 0, "a new run begins anew")
	require.NoError(t, p.Close())
}

func endedAs(status string) option {
	return func(o *model.Observed) { o.Phase, o.Status, o.Ended = model.PhaseEnded, status, nine }
}

func TestFindings(t *testing.T) {
	missing := func(o *model.Observed) { o.MissingGPUs = 8 }
	idleNode := func(o *model.Observed) {
		o.Use = &model.Use{Idle: &model.Idle{GPUs: 8, For: model.Duration(hour), Nodes: []string{"b"}}}
	}
	for name, c := range map[string]struct {
		options []option
		want    string
	}{
		"a limit far above the run": {[]option{running(hour, "a"), limit(day), endedAs("COMPLETED")}, "it ended after 1h of a time limit of 24h"},
		"a fair limit":              {[]option{running(6*hour, "a"), limit(day), endedAs("COMPLETED")}, ""},
		"a short limit":             {[]option{running(minute, "a"), limit(hour), endedAs("COMPLETED")}, ""},
		"a run that was cut off":    {[]option{running(hour, "a"), limit(day), endedAs("CANCELLED")}, ""},
		"no limit":                  {[]option{running(hour, "a"), unlimited, endedAs("COMPLETED")}, ""},
		"a run under way":           {[]option{running(hour, "a"), limit(day)}, ""},
		"missing members":           {[]option{running(hour, "a", "b"), missing}, "8 of its 16 GPUs belong to members of its gang that do not run"},
		"members that are starting": {[]option{running(minute, "a", "b"), missing}, ""},
		"an idle node": {
			[]option{running(2*hour, "a", "b"), idleNode}, "8 of its 16 GPUs did nothing for at least 1h; it did nothing on b while it worked on its other nodes",
		},
	} {
		var texts []string
		for _, f := range (&Cycle{Summary: Summary{At: nine}}).Usage(&newLab("main").job("1", c.options...).Jobs[0]).Findings {
			texts = append(texts, f.Text)
		}
		assert.Equal(t, c.want, strings.Join(texts, "; "), name)
	}
}

func TestWhyHoldsALimitAgainstHistory(t *testing.T) {
	l := newLab("main").pool("gpu", "a100", 1).job("new", limit(day))
	findings := func() []Finding {
		p := start(t, quickConfig(), InMemory, l)
		step(t, p, 0)
		x, err := p.Why(t.Context(), "new")
		require.NoError(t, err)
		assert.Nil(t, x.Usage.Allocated)
		return x.Usage.Findings
	}
	assert.Empty(t, findings())
	for i := range 100 {
		l.job(fmt.Sprint(i), running(hour, "gpu0"), limit(day), endedAs("COMPLETED"))
	}
	require.Len(t, findings(), 1)
	assert.Contains(t, findings()[0].Text, "its time limit is 24h, and nine in ten jobs like it end within 1h")
}
