package store

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

var noon = time.Unix(1e9, 0).UTC()

func keepsTheJournal(t *testing.T, location string) {
	s, ctx := open(t, location), t.Context()
	var writes []*Write
	for i := range 4 {
		writes = append(writes, &Write{
			At: noon.Add(time.Duration(i) * time.Hour), Job: model.JobID{Cluster: "main", ID: "7", Submitted: noon}, Kind: model.ActionPause,
			Change: model.Change{Object: "o", Field: "f", Old: "a", New: "b", Once: true}, Original: "0",
			Reason: "r", Benefits: "8", ApprovedBy: "ada", Advice: 3, Outcome: "pending", Live: true,
		})
	}
	require.NoError(t, s.PutWrites(ctx, writes))
	for _, w := range writes[1:] {
		w.Outcome, w.Detail, w.Live = "refused", "no", false
	}
	require.NoError(t, s.PutWrites(ctx, writes[1:]))

	s = open(t, location)
	live, err := s.LiveWrites(ctx)
	require.NoError(t, err)
	assert.Equal(t, writes[:1], live)
	page, err := s.Writes(ctx, writes[3].ID, 2)
	require.NoError(t, err)
	assert.Equal(t, []*Write{writes[2], writes[1]}, page)

	for _, after := range []struct {
		hours int
		kept  []*Write
	}{{2, []*Write{writes[3], writes[2], writes[0]}}, {9, []*Write{writes[3], writes[0]}}} {
		require.NoError(t, s.Prune(ctx, noon.Add(time.Duration(after.hours)*time.Hour)))
		page, err = s.Writes(ctx, math.MaxInt64, 9)
		require.NoError(t, err)
		assert.Equal(t, after.kept, page)
	}
}

func takesOneDecision(t *testing.T, location string) {
	s, ctx := open(t, location), t.Context()
	a := Advice{State: "open", Expires: noon, DecidedAt: time.Time{}.UTC(), Live: true, Document: []byte("{}")}
	var err error
	a.ID, err = s.AddAdvice(ctx, a)
	require.NoError(t, err)
	a.State, a.DecidedBy = "approved", "ada"
	for _, want := range []bool{true, false} {
		changed, err := open(t, location).ChangeAdvice(ctx, a, "open", Request{"fitting", "ada"})
		require.NoError(t, err)
		assert.Equal(t, want, changed)
	}
	live, err := s.LiveAdvice(ctx)
	require.NoError(t, err)
	assert.Equal(t, []Advice{a}, live)

	require.NoError(t, s.SetHalt(ctx, "bob", noon, Request{"cycle", "bob"}))
	signals, err := s.Signals(ctx)
	require.NoError(t, err)
	assert.Equal(t, Signals{Requested: true, HaltedBy: "bob", HaltedAt: noon}, signals)
	for _, want := range [][]Request{{{"fitting", "ada"}, {"cycle", "bob"}}, nil} {
		requests, err := s.TakeRequests(ctx)
		require.NoError(t, err)
		assert.ElementsMatch(t, want, requests)
	}
}

func letsOneSteer(t *testing.T, location string) {
	first, second, ctx := open(t, location), open(t, location), t.Context()
	unlock, err := first.Lock(ctx)
	require.NoError(t, err)
	require.NoError(t, first.PutSwitch(ctx, "main", noon))
	require.NoError(t, first.PutSwitch(ctx, "main", time.Time{}))
	soon, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	_, err = second.Lock(soon)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	unlock()
	unlock, err = second.Lock(ctx)
	require.NoError(t, err)
	defer unlock()
	switches, err := second.Switches(ctx)
	require.NoError(t, err)
	assert.Equal(t, map[string]time.Time{"main": {}}, switches)
}
