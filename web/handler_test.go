package web

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func TestTheAPIGivesTheCurrentPlan(t *testing.T) {
	d := newDay()
	d.waiting("1", 1)
	d.starts("1", 0, 1, "a")
	plan, err := model.ReadPlan(get(Status{Cycle: d.priced(t)}, "/api/v1/plan").Body)
	require.NoError(t, err)
	assert.Equal(t, d.Plan, plan)

	early := get(Status{}, "/api/v1/plan")
	assert.Equal(t, http.StatusServiceUnavailable, early.Code)
	assert.JSONEq(t, `{"error": "the first plan is being made"}`, early.Body.String())
}

func TestOnlyLocalHostsAreAnswered(t *testing.T) {
	for host, want := range map[string]int{
		"localhost:8080": http.StatusOK, "127.0.0.1": http.StatusOK, "[::1]": http.StatusOK, "[::1]:9": http.StatusOK,
		"example.org": http.StatusForbidden, "localhost.example.org:8080": http.StatusForbidden, "127.0.0.1.example.org": http.StatusForbidden,
	} {
		assert.Equal(t, want, get(Status{}, "http://"+host+"/healthz").Code, host)
	}
}

func TestOnlyLoopbackIsListenedOn(t *testing.T) {
	for address, want := range map[string]string{":80": "127.0.0.1:80", "localhost:0": "127.0.0.1:0", "[::1]:80": "[::1]:80"} {
		got, err := resolve(address)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for address, want := range map[string]string{
		"0.0.0.0:80": "no authentication", "[::]:80": "no authentication", "example.org:80": "no authentication",
		"8080": "not a host and port", "localhost:70000": "not a host and port",
	} {
		assert.ErrorContains(t, CheckAddress(address), want)
	}
}

func TestABusyPortIsExplained(t *testing.T) {
	first, err := Listen("127.0.0.1:0")
	require.NoError(t, err)
	defer first.Close()
	_, err = Listen(first.Addr().String())
	assert.ErrorContains(t, err, "already in use; choose another port with --listen")
}
