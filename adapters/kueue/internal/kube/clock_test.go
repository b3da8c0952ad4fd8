package kube

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/internal/skew"
)

func TestTheServersClockIsHeldAgainstOurs(t *testing.T) {
	for ahead, want := range map[time.Duration]string{0: "", 20 * time.Second: "", 2 * time.Hour: "2h0m0s ahead of", -time.Hour: "1h0m0s behind"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", time.Now().Add(ahead).UTC().Format(http.TimeFormat))
		}))
		t.Cleanup(server.Close)
		c := New(Access{}, 0)
		answer, err := (&http.Client{Transport: clockReader{http.DefaultTransport, c}}).Get(server.URL)
		require.NoError(t, err)
		require.NoError(t, answer.Body.Close())
		if err := skew.Check(c.ClockAhead()); want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, want)
		}
	}
}
