package config

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func TestPrometheusGetsTheTokenOfAFileOrTheEnvironment(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+secret {
			http.Error(w, "let in", http.StatusTeapot)
		}
	}))
	defer server.Close()
	t.Setenv("GPU_TOKEN", secret)
	state := model.State{Jobs: []model.Observed{{Phase: model.PhaseRunning, Started: time.Now().Add(-time.Hour), Holds: []model.Hold{{Node: "n1", GPUs: 1}}}}}
	for keys, want := range map[string]string{
		"token_file: token": "let in", "token_env: GPU_TOKEN": "let in", "token_file: none": "no such file", "token_env: GPU_NONE": "does not hold one token",
	} {
		c := mustLoad(t, "clusters: [{name: fra, prometheus: {url: '"+server.URL+"', "+keys+"}}]\n")
		require.NoError(t, os.WriteFile("token", []byte(secret+"\r\n"), 0o600))
		meter, err := c.Clusters[0].Meter()
		require.NoError(t, err)
		_, err = meter.Measure(t.Context(), &state, time.Now())
		assert.ErrorContains(t, err, want, keys)
	}
}

func TestFaultsUnderPrometheusHaveTheirKeys(t *testing.T) {
	_, err := load(t, "clusters:\n  - name: fra\n    prometheus:\n      selector: east\n      token_file: "+secret+"\n")
	for _, key := range []string{"url", "selector", "token_file"} {
		require.ErrorContains(t, err, "clusters[0].prometheus."+key)
	}
	assert.NotContains(t, err.Error(), secret)
}
