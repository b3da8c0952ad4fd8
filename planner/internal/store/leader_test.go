package store

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func lead(t *testing.T, s *Store) *Term {
	t.Helper()
	term, err := s.Lead(t.Context())
	require.NoError(t, err)
	t.Cleanup(term.Resign)
	return term
}

// storesOnlyPetitions holds for a store that stands for leader, and is not.
func storesOnlyPetitions(t *testing.T, s *Store, advice int64) {
	t.Helper()
	ctx := t.Context()
	second := func(_ any, err error) error { return err }
	for name, err := range map[string]error{
		"journal": s.PutWrites(ctx, []*Write{{}}), "switch": s.PutSwitch(ctx, "main", noon), "copy": s.PutCopy(ctx, Copy{}),
		"jobs": s.PutJobs(ctx, nil), "forgetting": s.ForgetJobs(ctx, noon), "forecast": s.PutForecast(ctx, Forecast{}),
		"books": s.PutBooks(ctx, nil), "spending": s.PutSpending(ctx, nil), "pruning": s.Prune(ctx, noon), "leads": s.Leads(ctx),
		"advice": second(s.AddAdvice(ctx, Advice{})), "its end": second(s.ChangeAdvice(ctx, Advice{ID: advice}, "open")),
		"requests": second(s.TakeRequests(ctx)),
	} {
		assert.ErrorIs(t, err, ErrDeposed, name)
	}
	bound, cancel := s.WhileLeading(context.Background())
	defer cancel()
	assert.Error(t, bound.Err())

	require.NoError(t, s.AddRequest(ctx, Request{Kind: "cycle"}))
	changed, err := s.ChangeAdvice(ctx, Advice{ID: advice, State: "approved"}, "open", Request{Kind: "fitting"})
	require.NoError(t, err)
	assert.True(t, changed)
}

func hasOneLeader(t *testing.T, location string, refusal error) {
	first, second := open(t, location), open(t, location)
	term := lead(t, first)
	advice, err := first.AddAdvice(t.Context(), Advice{State: "open"})
	require.NoError(t, err)
	_, err = second.Lead(t.Context())
	require.ErrorIs(t, err, refusal)
	storesOnlyPetitions(t, second, advice)

	term.Resign()
	lead(t, second)
	assert.NoError(t, second.PutSwitch(t.Context(), "main", noon))
	assert.ErrorIs(t, first.PutSwitch(t.Context(), "main", noon), ErrDeposed)
}

func TestSQLiteHasOneLeader(t *testing.T) { hasOneLeader(t, t.TempDir()+"/store.db", ErrInUse) }

func TestNoRequestIsSentOnceTheLeaseHasRunOut(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { assert.Fail(t, "it was sent") }))
	defer server.Close()
	s := open(t, filepath.Join(t.TempDir(), "store.db"))
	term := lead(t, s)
	leading, release := s.WhileLeading(t.Context())
	defer release()
	derived, cancel := context.WithCancel(leading)
	defer cancel()

	term.endsAtUptime.Store(1) // As after a freeze, when no timer has fired yet.
	request, err := http.NewRequestWithContext(derived, http.MethodPost, server.URL, nil)
	require.NoError(t, err)
	_, err = server.Client().Do(request) //nolint:bodyclose // There is no answer.
	assert.ErrorIs(t, err, ErrDeposed)
}
